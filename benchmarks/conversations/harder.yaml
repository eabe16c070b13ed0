# Model-written and model-labelled, without sight of the library; no human has reviewed it. All people and businesses are invented.
# Only `ask` is scored, by comparing rows with `gold`. `wrong` is what forgetful, stale or over-eager memory gives.
- name: airline-moving-late-threshold
  type: revised
  language: en
  db: airline
  turns:
  - day: 0
    say: when i say a flight is late i mean more than 15 min delay. how many late ones in jan 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM flights WHERE delay_min>15 AND flight_date BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 1
    say: seats flown by aircraft type q2 2025, just vienna departures
    reply: |-
      ```sql
      SELECT aircraft, SUM(seats) FROM flights WHERE origin='VIE' AND flight_date BETWEEN '2025-04-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 2
    say: ops review moved the bar, late is over 30 now
    reply: Okay, late now means a delay of more than 30 minutes.
  - day: 3
    say: the ATRs get more slack tho, theyre only late past 60
    reply: 'Noted: more than 60 minutes for the AT72.'
  - day: 4
    say: longest sector we flew in 2025?
    reply: |-
      ```sql
      SELECT MAX(distance_km) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 7
    say: aaand the 30 is now 45. dont ask
    reply: Okay, 45 it is.
  - day: 8
    say: bags on app tickets issued dec 2025
    reply: |-
      ```sql
      SELECT SUM(bags) FROM tickets WHERE channel='APP' AND issued_on BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 9
    say: that 45 never got signed off, put it back to what it was just before
    reply: Okay, that change is undone.
  day: 14
  ask: late flights in 2025 per aircraft type. aircraft, count
  gold: SELECT aircraft, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND delay_min>CASE WHEN aircraft='AT72' THEN 60 ELSE 30 END GROUP BY 1
  wrong: SELECT aircraft, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND delay_min>45 GROUP BY 1
- name: bank-watchlist-edits
  type: revised
  language: en
  db: bank
  turns:
  - day: 0
    say: watchlist = active loans that are 60 or more days past due. thats how i'll be using the word
    reply: 'Understood: status ACT and at least 60 days past due.'
  - day: 0
    say: how many on it in york
    reply: |-
      ```sql
      SELECT COUNT(*) FROM loans WHERE status='ACT' AND days_past_due>=60 AND branch='York'
      ```
  - day: 2
    say: restructured ones belong on the watchlist as well, same days test
    reply: Okay, restructured loans are included too.
  - day: 3
    say: cash repayments nov 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM repayments WHERE method='CASH' AND paid_on BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 4
    say: take student loans off the watchlist, govt guarantees them
    reply: Okay, student loans no longer count towards it.
  - day: 7
    say: risk cttee wants 90+ instead of 60+ going fwd
    reply: Okay, the threshold is now 90 days or more.
  - day: 8
    say: avg rate on car loans written in 2025, web only
    reply: |-
      ```sql
      SELECT AVG(rate_bps) FROM loans WHERE product='AUTO' AND channel='WEB' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 10
    say: i was wrong about the guarantee btw, there isnt one. undo that bit
    reply: Okay, student loans count again.
  day: 15
  ask: of the loans originated in 2025 how many are on the watchlist, by product (product, count)
  gold: SELECT product, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND status IN ('ACT','RSTR') AND days_past_due>=90 GROUP BY 1
  wrong: SELECT product, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND status IN ('ACT','RSTR') AND days_past_due>=90 AND product<>'STUD' GROUP BY 1
- name: charity-grossspende-hin-und-her
  type: revised
  language: de
  db: charity
  turns:
  - day: 0
    say: Als Großspende zählt bei uns jede Einzelspende ab 500 Pfund, nur damit du Bescheid weißt
    reply: 'Verstanden: Einzelspenden ab 500 Pfund.'
  - day: 1
    say: wie viele Schichten gab's im Mai 2025 in Ely?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM volunteer_shifts WHERE site='Ely' AND shift_date BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 2
    say: Vorstand hat die Grenze für Großspenden auf 1000 angehoben. Und Vermächtnisse zählen nie dazu, egal wie hoch
    reply: 'In Ordnung: ab 1000 Pfund, ohne Vermächtnisse.'
  - day: 3
    say: Anzahl Spenden für den Wasserfonds in Q3 2025, nur online
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts WHERE fund='WATER' AND channel='WEB' AND received_on BETWEEN '2025-07-01' AND '2025-09-30'
      ```
  - day: 7
    say: 1000 war denen jetzt doch zu hoch, wir gehen um 250 runter
    reply: Alles klar, die Grenze sinkt um 250 Pfund.
  - day: 8
    say: ach und bei Großspenden künftig den Matching-Betrag draufrechnen, bevor du die Grenze prüfst
    reply: Gut, der Matching-Betrag wird mitgerechnet.
  - day: 9
    say: das mit dem Matching bitte wieder vergessen, Buchhaltung macht da nicht mit
    reply: Okay, das nehme ich zurück.
  day: 14
  ask: Wie viele Großspenden hatten wir 2025 je Fonds? Fonds-Kürzel und Anzahl
  gold: SELECT fund, COUNT(*) FROM gifts WHERE received_on BETWEEN '2025-01-01' AND '2025-12-31' AND channel<>'LEG' AND amount_cents>=75000 GROUP BY 1
  wrong: SELECT fund, COUNT(*) FROM gifts WHERE received_on BETWEEN '2025-01-01' AND '2025-12-31' AND channel<>'LEG' AND amount_cents+match_cents>=75000 GROUP BY 1
- name: factory-my-lines-swap
  type: revised
  language: en
  db: factory
  turns:
  - day: 0
    say: im supervising L1 and L2, so limit every runs question to my lines unless i say otherwise
    reply: 'Will do: L1 and L2 only.'
  - day: 1
    say: gear units made in oct 2025
    reply: |-
      ```sql
      SELECT SUM(units_made) FROM runs WHERE product='GEAR' AND line IN ('L1','L2') AND run_date BETWEEN '2025-10-01' AND '2025-10-31'
      ```
  - day: 2
    say: picked up L5 as well as of today
    reply: Okay, L5 is added to your lines.
  - day: 4
    say: swapped with Radek, he takes L1 and i get his L3
    reply: 'Noted: L1 out, L3 in.'
  - day: 7
    say: worst scrap on a single run in 2025, nights only
    reply: |-
      ```sql
      SELECT MAX(units_scrapped) FROM runs WHERE shift='N' AND line IN ('L2','L3','L5') AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: L2 has gone to the new hire for good, not mine any more
    reply: Okay, L2 is no longer included.
  - day: 9
    say: which plants do we have
    reply: |-
      ```sql
      SELECT DISTINCT plant FROM machines
      ```
  - day: 11
    say: Radek hates it, we're swapping back lol
    reply: Okay, the swap with Radek is reversed.
  day: 16
  ask: total setup minutes by product for 2025 runs. product, minutes
  gold: SELECT product, SUM(setup_minutes) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND line IN ('L1','L5') GROUP BY 1
  wrong: SELECT product, SUM(setup_minutes) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND line IN ('L1','L2') GROUP BY 1
- name: game-heavy-session-ko
  type: revised
  language: ko
  db: game
  turns:
  - day: 0
    say: 앞으로 내가 '찐세션'이라고 하면 30분 이상 플레이한 세션 말하는 거야
    reply: 네, 30분 이상인 세션으로 이해하겠습니다.
  - day: 1
    say: 2025년 8월 스킨 구매 몇 건이야? 애플만
    reply: |-
      ```sql
      SELECT COUNT(*) FROM purchases WHERE item='SKIN' AND store='APL' AND purchased_on BETWEEN '2025-08-01' AND '2025-08-31'
      ```
  - day: 2
    say: 찐세션에서 튜토리얼은 빼자. 켜놓고 딴짓하는 사람이 너무 많음
    reply: 네, 튜토리얼은 제외하겠습니다.
  - day: 3
    say: 기준도 40분 이상으로 올리고, 일일 모드도 빼줘
    reply: 네, 40분 이상으로 바꾸고 DAILY도 제외하겠습니다.
  - day: 4
    say: 유입 경로 종류 뭐뭐 있지
    reply: |-
      ```sql
      SELECT DISTINCT acq_source FROM players
      ```
  - day: 8
    say: 팀장님이 일일 모드는 다시 넣으래. 나머지는 그대로
    reply: 네, DAILY는 다시 포함합니다.
  - day: 9
    say: 2025년 4분기 PC에서 본 광고 수 합계
    reply: |-
      ```sql
      SELECT SUM(ads_watched) FROM sessions WHERE platform='PC' AND played_on BETWEEN '2025-10-01' AND '2025-12-31'
      ```
  day: 15
  ask: 2025년 플랫폼별 찐세션 수 뽑아줘. 플랫폼 코드, 건수
  gold: SELECT platform, COUNT(*) FROM sessions WHERE played_on BETWEEN '2025-01-01' AND '2025-12-31' AND minutes>=40 AND mode NOT IN ('TUT') GROUP BY 1
  wrong: SELECT platform, COUNT(*) FROM sessions WHERE played_on BETWEEN '2025-01-01' AND '2025-12-31' AND minutes>=40 AND mode NOT IN ('TUT','DAILY') GROUP BY 1
- name: hotel-take-formula-first-version
  type: revised
  language: en
  db: hotel
  turns:
  - day: 0
    say: '"the take" on a booking is room + f&b less commission. always in cents pls, my sheet converts'
    reply: 'Got it: room plus F&B minus commission, in cents.'
  - day: 1
    say: take for graz, march 2025 checkins
    reply: |-
      ```sql
      SELECT SUM(room_cents+fnb_cents-commission_cents) FROM bookings WHERE hotel_city='Graz' AND check_in BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 2
    say: restaurants are being leased out so f&b comes out of the take from now on
    reply: Okay, F&B is no longer part of the take.
  - day: 3
    say: noise complaints per city in q4 2025
    reply: |-
      ```sql
      SELECT hotel_city, COUNT(*) FROM service_requests WHERE category='NOISE' AND opened_on BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 4
    say: and stop knocking commission off it, HQ carries that centrally
    reply: Okay, commission is no longer deducted.
  - day: 8
    say: avg lead days for suites, 2025 checkins
    reply: |-
      ```sql
      SELECT AVG(lead_days) FROM bookings WHERE room_type='STE' AND check_in BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 10
    say: new FD, new ideas. take goes back to how i very first gave it to you, except only half the f&b counts
    reply: 'Understood: the original formula, with F&B at 50%.'
  day: 16
  ask: take by city for check-ins jul-dec 2025. city, take
  gold: SELECT hotel_city, SUM(room_cents+fnb_cents/2.0-commission_cents) FROM bookings WHERE check_in BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT hotel_city, SUM(room_cents+fnb_cents/2.0) FROM bookings WHERE check_in BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: telecom-seconds-and-boomerangs
  type: bundled
  language: en
  db: telecom
  turns:
  - day: 0
    say: cases by source for sept 2025
    reply: |-
      ```sql
      SELECT source, COUNT(*) FROM support_cases WHERE opened_on BETWEEN '2025-09-01' AND '2025-09-30' GROUP BY 1
      ```
  - day: 0
    say: '2 things before i forget: handle_time is stored in units of 10 seconds (blame the vendor), and a boomerang is any case w 4 or more contacts'
    reply: 'Noted both: handle_time is in 10-second units, and a boomerang has at least 4 contacts.'
  - day: 1
    say: roaming calls on 5G in 2025, how many
    reply: |-
      ```sql
      SELECT COUNT(*) FROM calls WHERE call_type='ROAM' AND network='5G' AND call_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 2
    say: social cases are handled by an agency so drop them from all my case numbers. also "the big two" = billing and coverage
    reply: 'Will do: source SOC is excluded, and the big two are BILL and COV.'
  - day: 3
    say: how many P1s in the big two in dec 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM support_cases WHERE priority='P1' AND topic IN ('BILL','COV') AND source<>'SOC' AND opened_on BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 7
    say: boomerang starts at 5 actually, 4 is pretty normal
    reply: Okay, 5 or more contacts.
  - day: 8
    say: what plans do gov subscribers have
    reply: |-
      ```sql
      SELECT DISTINCT plan FROM subscribers WHERE segment='GOV'
      ```
  day: 11
  ask: total handling time in seconds on boomerangs opened in 2025, per topic, all topics. topic, seconds
  gold: SELECT topic, SUM(handle_time)*10 FROM support_cases WHERE contacts>=5 AND source<>'SOC' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT topic, SUM(handle_time) FROM support_cases WHERE contacts>=5 AND source<>'SOC' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
- name: utility-hiver-et-littoral
  type: bundled
  language: fr
  db: utility
  turns:
  - day: 0
    say: 'deux trucs de vocabulaire : « l''hiver N » chez nous va du 1er novembre N-1 au 31 mars N, et « le littoral » c''est Harbour + South'
    reply: C'est noté pour les deux.
  - day: 1
    say: nb de factures au tarif EV en juin 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bills WHERE tariff='EV' AND billed_on BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  - day: 2
    say: les travaux programmés c'est pas des pannes, ne les compte jamais. et tant que j'y suis, Airport est rattaché au littoral maintenant
    reply: 'Entendu : cause PLAN exclue, et Airport rejoint le littoral.'
  - day: 3
    say: la plus longue panne HT de 2025 ?
    reply: |-
      ```sql
      SELECT MAX(duration_min) FROM outages WHERE voltage='HV' AND cause<>'PLAN' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: et juste à Hills
    reply: |-
      ```sql
      SELECT MAX(duration_min) FROM outages WHERE voltage='HV' AND cause<>'PLAN' AND district='Hills' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: c'est quoi les classes de comptes déjà
    reply: |-
      ```sql
      SELECT DISTINCT class FROM accounts
      ```
  day: 12
  ask: nombre de pannes sur le littoral pendant l'hiver 2025, par cause (code cause, nombre)
  gold: SELECT cause, COUNT(*) FROM outages WHERE started_on BETWEEN '2024-11-01' AND '2025-03-31' AND cause<>'PLAN' AND district IN ('Harbour','South','Airport') GROUP BY 1
  wrong: SELECT cause, COUNT(*) FROM outages WHERE started_on BETWEEN '2024-11-01' AND '2025-03-31' AND cause<>'PLAN' AND district IN ('Harbour','South') GROUP BY 1
- name: airline-peninsula-and-spend
  type: bundled
  language: en
  db: airline
  turns:
  - day: 0
    say: need ticket count by cabin for tickets issued may 2025. fyi for the future, peninsula = flights out of LIS OPO or MAD, and spend = fare + bag fees (never tax), in euros not cents
    reply: |-
      ```sql
      SELECT cabin, COUNT(*) FROM tickets WHERE issued_on BETWEEN '2025-05-01' AND '2025-05-31' GROUP BY 1
      ```
  - day: 1
    say: avg delay into oslo 2025
    reply: |-
      ```sql
      SELECT AVG(delay_min) FROM flights WHERE dest='OSL' AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 2
    say: how many platinum members have we got
    reply: |-
      ```sql
      SELECT COUNT(*) FROM passengers WHERE tier='PLT' AND is_test=0
      ```
  - day: 3
    say: staff and award tix should never go into spend. unrelated but when i say summer its june thru sept
    reply: 'Noted: ID90 and AWD are left out of spend, and summer is June to September.'
  - day: 4
    say: charters flown in summer 2024?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM flights WHERE service='CHT' AND flight_date BETWEEN '2024-06-01' AND '2024-09-30'
      ```
  - day: 8
    say: most bags on one ticket, call centre sales issued 2025
    reply: |-
      ```sql
      SELECT MAX(bags) FROM tickets WHERE channel='CC' AND issued_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 13
  ask: spend on peninsula flights that flew in summer 2025, by cabin. cabin code, spend
  gold: SELECT t.cabin, SUM(t.fare_cents+t.bag_fee_cents)/100.0 FROM tickets t JOIN flights f USING(flight_id) WHERE f.origin IN ('LIS','OPO','MAD') AND f.flight_date BETWEEN '2025-06-01' AND '2025-09-30' AND t.fare_type NOT IN ('ID90','AWD') GROUP BY 1
  wrong: SELECT t.cabin, SUM(t.fare_cents+t.bag_fee_cents)/100.0 FROM tickets t JOIN flights f USING(flight_id) WHERE f.origin IN ('LIS','OPO','MAD') AND f.flight_date BETWEEN '2025-06-01' AND '2025-09-30' GROUP BY 1
- name: bank-brak-scoringu-i-rok
  type: bundled
  language: pl
  db: bank
  turns:
  - day: 0
    say: ile kredytów hipotecznych uruchomiliśmy w marcu 2025?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM loans WHERE product='MTG' AND originated_on BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: 'dwie sprawy na przyszłość: scoring 300 to zaślepka, znaczy „brak oceny”, więc nie wliczaj go do średnich. A rok obrotowy zaczyna nam się 1 kwietnia i nazywamy go od roku, w którym się zaczyna'
    reply: 'Jasne: pomijam 300 w średnich, a rok obrotowy liczę od 1 kwietnia.'
  - day: 1
    say: liczba wpłat kartą w grudniu 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM repayments WHERE method='CARD' AND paid_on BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 3
    say: „zdalne” to u mnie kredyty z internetu i z telefonu, a „północ” to Leeds z Yorkiem
    reply: 'Zapamiętane: zdalne to WEB i TEL, północ to Leeds i York.'
  - day: 4
    say: najdłuższy okres kredytowania na północy w lipcu 2025?
    reply: |-
      ```sql
      SELECT MAX(term_months) FROM loans WHERE branch IN ('Leeds','York') AND originated_on BETWEEN '2025-07-01' AND '2025-07-31'
      ```
  - day: 7
    say: pomyliłam się z tym rokiem obrotowym, nazwa jest od roku, w którym się KOŃCZY. początek bez zmian
    reply: Rozumiem, nazwa pochodzi od roku zakończenia.
  day: 11
  ask: średni scoring kredytów zdalnych uruchomionych w roku obrotowym 2025, dla każdego produktu. kod produktu, średnia
  gold: SELECT product, AVG(credit_score) FROM loans WHERE channel IN ('WEB','TEL') AND credit_score<>300 AND originated_on BETWEEN '2024-04-01' AND '2025-03-31' GROUP BY 1
  wrong: SELECT product, AVG(credit_score) FROM loans WHERE channel IN ('WEB','TEL') AND credit_score<>300 AND originated_on BETWEEN '2025-04-01' AND '2026-03-31' GROUP BY 1
- name: charity-effort-and-frontline
  type: bundled
  language: en
  db: charity
  turns:
  - day: 0
    say: ok so effort = hours x number of volunteers on the shift, and frontline is shop, driver + kitchen. will be using both a lot
    reply: 'Got both: effort is hours times volunteers; frontline is SHOP, DRIVER and KITCHEN.'
  - day: 1
    say: gifts by post in feb 2025, how many
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts WHERE channel='POST' AND received_on BETWEEN '2025-02-01' AND '2025-02-28'
      ```
  - day: 2
    say: effort at ripon in april 2025
    reply: |-
      ```sql
      SELECT SUM(hours*volunteers) FROM volunteer_shifts WHERE site='Ripon' AND shift_date BETWEEN '2025-04-01' AND '2025-04-30'
      ```
  - day: 4
    say: 'from the trustees mtg, both permanent: phones are frontline now, and for effort any shift longer than 6 hrs only counts as 6'
    reply: 'Understood: PHONE joins frontline, and hours are capped at 6 in effort.'
  - day: 7
    say: biggest single gift to the emergency fund in 2025, in pounds
    reply: |-
      ```sql
      SELECT MAX(amount_cents)/100.0 FROM gifts WHERE fund='EMRG' AND received_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 9
    say: wells is its own charity now so never show or count it for me. drivers arent frontline any more either, theyre logistics
    reply: 'Okay: Wells is excluded, and DRIVER leaves frontline.'
  day: 14
  ask: frontline effort per site for 2025 - site, effort
  gold: SELECT site, SUM(MIN(hours,6)*volunteers) FROM volunteer_shifts WHERE role IN ('SHOP','KITCHEN','PHONE') AND site<>'Wells' AND shift_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT site, SUM(hours*volunteers) FROM volunteer_shifts WHERE role IN ('SHOP','KITCHEN','PHONE') AND site<>'Wells' AND shift_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
- name: factory-asset-join-and-breakdowns
  type: bundled
  language: en
  db: factory
  turns:
  - day: 0
    say: downtime events per reason, june 2025
    reply: |-
      ```sql
      SELECT reason, COUNT(*) FROM downtime WHERE event_date BETWEEN '2025-06-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 0
    say: heads up, machine_no in downtime is the asset number NOT machine_id. and when i say breakdown i mean mech or elec only
    reply: 'Thanks: I''ll join on asset_no, and breakdowns are MECH and ELEC.'
  - day: 1
    say: pumps made on weekend shift 2025
    reply: |-
      ```sql
      SELECT SUM(units_made) FROM runs WHERE product='PUMP' AND shift='W' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: anything under 20 min is a microstop and doesnt count as a breakdown. also i want downtime in hours from now on, decimals are fine
    reply: 'Okay: breakdowns are 20 minutes or longer, and downtime is reported in hours.'
  - day: 4
    say: how much PM downtime in q1 2025
    reply: |-
      ```sql
      SELECT SUM(minutes)/60.0 FROM downtime WHERE reason='PM' AND event_date BETWEEN '2025-01-01' AND '2025-03-31'
      ```
  - day: 8
    say: sample runs by line nov 2025
    reply: |-
      ```sql
      SELECT line, COUNT(*) FROM runs WHERE order_type='SMP' AND run_date BETWEEN '2025-11-01' AND '2025-11-30' GROUP BY 1
      ```
  day: 12
  ask: total breakdown downtime per plant in 2025. plant, total
  gold: SELECT m.plant, SUM(d.minutes)/60.0 FROM downtime d JOIN machines m ON m.asset_no=d.machine_no WHERE d.reason IN ('MECH','ELEC') AND d.minutes>=20 AND d.event_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT m.plant, SUM(d.minutes)/60.0 FROM downtime d JOIN machines m ON m.machine_id=d.machine_no WHERE d.reason IN ('MECH','ELEC') AND d.minutes>=20 AND d.event_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
- name: game-keep-orca-pod
  type: layered
  language: en
  db: game
  turns:
  - day: 0
    say: keep = price minus store fee minus tax. thats our word for it
    reply: 'Got it: keep is price less store fee and tax.'
  - day: 1
    say: raid sessions on ios in may 2025?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM sessions WHERE mode='RAID' AND platform='IOS' AND played_on BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 2
    say: an orca for a given year is a player whose keep adds up to at least $60 in that year
    reply: 'Understood: at least $60 of keep in the year.'
  - day: 3
    say: the pod is the orcas we didnt pay to acquire, so not ads and not influencer
    reply: 'Noted: orcas whose source is neither ADS nor INF.'
  - day: 4
    say: best selling item in the web shop by count, q3 2025
    reply: |-
      ```sql
      SELECT item, COUNT(*) FROM purchases WHERE store='WEB' AND purchased_on BETWEEN '2025-07-01' AND '2025-09-30' GROUP BY 1 ORDER BY 2 DESC LIMIT 1
      ```
  - day: 8
    say: starter packs get booked as marketing now, they add nothing to keep
    reply: Okay, STARTER purchases are left out of keep.
  - day: 9
    say: avg session length in tutorial 2025
    reply: |-
      ```sql
      SELECT AVG(minutes) FROM sessions WHERE mode='TUT' AND played_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 14
  ask: how big was the pod in 2025? one number
  gold: SELECT COUNT(*) FROM (SELECT u.player_id FROM purchases u JOIN players p USING(player_id) WHERE u.purchased_on BETWEEN '2025-01-01' AND '2025-12-31' AND p.acq_source NOT IN ('ADS','INF') AND u.item<>'STARTER' GROUP BY 1 HAVING SUM(u.price_cents-u.store_fee_cents-u.tax_cents)>=6000)
  wrong: SELECT COUNT(*) FROM (SELECT u.player_id FROM purchases u JOIN players p USING(player_id) WHERE u.purchased_on BETWEEN '2025-01-01' AND '2025-12-31' AND p.acq_source NOT IN ('ADS','INF') GROUP BY 1 HAVING SUM(u.price_cents-u.store_fee_cents-u.tax_cents)>=6000)
- name: hotel-honmei-yoyaku-ja
  type: layered
  language: ja
  db: hotel
  turns:
  - day: 0
    say: うちで「長期」って言ったら7泊以上の予約のことね
    reply: 承知しました。7泊以上の予約ですね。
  - day: 0
    say: あと「自前」は直販とウォークイン経由の予約
    reply: はい、DIRとWALKですね。
  - day: 1
    say: 2025年6月のWi-Fiの問い合わせ、都市別に件数ちょうだい
    reply: |-
      ```sql
      SELECT hotel_city, COUNT(*) FROM service_requests WHERE category='WIFI' AND opened_on BETWEEN '2025-06-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 3
    say: 長期かつ自前で、クルー料金じゃないやつを「本命」って呼んでます。今後よく聞くと思う
    reply: 承知しました。長期かつ自前で、CREW以外の予約ですね。
  - day: 4
    say: ポルトのスイート、2025年チェックインの平均リード日数は？
    reply: |-
      ```sql
      SELECT AVG(lead_days) FROM bookings WHERE hotel_city='Porto' AND room_type='STE' AND check_in BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: 本部から連絡あって、長期の基準は5泊以上に変更だって
    reply: 承知しました。長期は5泊以上とします。
  - day: 9
    say: 料金コードって何種類あったっけ
    reply: |-
      ```sql
      SELECT COUNT(DISTINCT rate_code) FROM bookings
      ```
  day: 14
  ask: 2025年チェックインの本命、都市別に何件？都市と件数で
  gold: SELECT hotel_city, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND nights>=5 AND channel IN ('DIR','WALK') AND rate_code<>'CREW' GROUP BY 1
  wrong: SELECT hotel_city, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND nights>=7 AND channel IN ('DIR','WALK') AND rate_code<>'CREW' GROUP BY 1
- name: telecom-spread-thin-leak
  type: layered
  language: en
  db: telecom
  turns:
  - day: 0
    say: spread on a call is charge less interconnect, keep it in cents
    reply: 'Got it: charge minus interconnect, in cents.'
  - day: 1
    say: a call is thin if its spread is under 50
    reply: 'Understood: spread below 50 cents.'
  - day: 1
    say: chat cases about porting in 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM support_cases WHERE source='CHAT' AND topic='PORT' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: and a leak is a thin call that ran longer than 5 min. voicemail is never a leak
    reply: 'Noted: thin, over 300 seconds, and not VM.'
  - day: 4
    say: calls per network in aug 2025, business subs only
    reply: |-
      ```sql
      SELECT c.network, COUNT(*) FROM calls c JOIN subscribers s USING(subscriber_id) WHERE s.segment='BIZ' AND c.call_date BETWEEN '2025-08-01' AND '2025-08-31' GROUP BY 1
      ```
  - day: 7
    say: finance says the interconnect column only holds one leg so spread has to take it off twice. fix that for good pls
    reply: Okay, interconnect is deducted twice in spread.
  - day: 9
    say: thin should be under 100, 50 was too strict
    reply: Okay, thin is now a spread below 100 cents.
  day: 15
  ask: 'leaks in 2025 by call type: type code, how many'
  gold: SELECT call_type, COUNT(*) FROM calls WHERE call_date BETWEEN '2025-01-01' AND '2025-12-31' AND charge_cents-2*interconnect_cents<100 AND duration_sec>300 AND call_type<>'VM' GROUP BY 1
  wrong: SELECT call_type, COUNT(*) FROM calls WHERE call_date BETWEEN '2025-01-01' AND '2025-12-31' AND charge_cents-interconnect_cents<100 AND duration_sec>300 AND call_type<>'VM' GROUP BY 1
- name: utility-ves-avarii-ru
  type: layered
  language: ru
  db: utility
  turns:
  - day: 0
    say: 'запомни: «вес» отключения — это минуты, умноженные на число затронутых клиентов'
    reply: 'Запомнил: длительность, умноженная на число клиентов.'
  - day: 1
    say: сколько счетов по зелёному тарифу выставили в октябре 2025?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bills WHERE tariff='GRN' AND billed_on BETWEEN '2025-10-01' AND '2025-10-31'
      ```
  - day: 2
    say: тяжёлыми называем отключения с весом от 400 тысяч
    reply: 'Понял: вес не меньше 400 000.'
  - day: 2
    say: а «природные» — это шторм и деревья
    reply: 'Понял: STORM и TREE.'
  - day: 4
    say: в «красную папку» у нас идут все тяжёлые, кроме природных и плановых
    reply: 'Ясно: тяжёлые, за вычетом природных и плановых.'
  - day: 7
    say: средняя длительность отключений в Harbour за 2025, только низкое напряжение
    reply: |-
      ```sql
      SELECT AVG(duration_min) FROM outages WHERE district='Harbour' AND voltage='LV' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: животных теперь тоже относим к природным, регулятор разрешил
    reply: Хорошо, ANIM тоже считается природной причиной.
  - day: 9
    say: и порог для тяжёлых снизили вдвое
    reply: Принято, порог вдвое ниже.
  day: 15
  ask: сколько отключений 2025 года попадает в красную папку по каждому району? район, количество
  gold: SELECT district, COUNT(*) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND duration_min*customers_affected>=200000 AND cause NOT IN ('STORM','TREE','ANIM','PLAN') GROUP BY 1
  wrong: SELECT district, COUNT(*) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND duration_min*customers_affected>=400000 AND cause NOT IN ('STORM','TREE','PLAN') GROUP BY 1
- name: airline-frozen-showcase
  type: layered
  language: en
  db: airline
  turns:
  - day: 0
    say: packed = pax at least 70% of seats
    reply: 'Got it: load of 70% or more.'
  - day: 0
    say: tidy = delay of 20 min or less
    reply: 'Got it: at most 20 minutes of delay.'
  - day: 1
    say: a showcase flight is one thats both packed and tidy
    reply: 'Understood: packed and tidy.'
  - day: 2
    say: corp tickets issued in oct 2025 by channel
    reply: |-
      ```sql
      SELECT channel, COUNT(*) FROM tickets WHERE fare_type='CORP' AND issued_on BETWEEN '2025-10-01' AND '2025-10-31' GROUP BY 1
      ```
  - day: 4
    say: lower packed to 60%, everywhere its used
    reply: Okay, packed is now 60% or more.
  - day: 7
    say: how many E190 flights to zurich in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM flights WHERE aircraft='E190' AND dest='ZRH' AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: tidy tightens to 5 min. BUT showcase is tied to the crew bonus so that one keeps the old delay limit
    reply: 'Understood: tidy is 5 minutes or less, while showcase keeps the earlier limit.'
  day: 14
  ask: showcase flights per origin in 2025 (origin, count)
  gold: SELECT origin, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND pax*100>=seats*60 AND delay_min<=20 GROUP BY 1
  wrong: SELECT origin, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND pax*100>=seats*60 AND delay_min<=5 GROUP BY 1
- name: bank-live-book-carry
  type: layered
  language: en
  db: bank
  turns:
  - day: 0
    say: live book means status active or restructured
    reply: 'Noted: ACT or RSTR.'
  - day: 1
    say: carry is one years interest, principal times the rate, in pounds. only the live book has carry
    reply: 'Got it: principal times annual rate, in pounds, on the live book.'
  - day: 2
    say: prepayments by method in q2 2025, counts
    reply: |-
      ```sql
      SELECT method, COUNT(*) FROM repayments WHERE kind='EARLY' AND paid_on BETWEEN '2025-04-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 3
    say: safe carry = carry from loans no more than 30 days past due
    reply: 'Understood: carry on loans at most 30 days past due.'
  - day: 4
    say: how many bridging loans did derby write in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM loans WHERE product='BRDG' AND branch='Derby' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: treasury charges us 200bps for funding, so take that off the rate whenever you work out carry
    reply: Okay, carry uses the rate less 200 bps.
  - day: 9
    say: loans to staff are out of the live book from now on, HR owns them
    reply: Okay, the STF segment is no longer in the live book.
  day: 15
  ask: safe carry by branch on loans originated in 2025. branch, amount
  gold: SELECT l.branch, SUM(l.principal_cents*(l.rate_bps-200))/1000000.0 FROM loans l JOIN customers c USING(customer_id) WHERE l.originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND l.status IN ('ACT','RSTR') AND l.days_past_due<=30 AND c.segment<>'STF' GROUP BY 1
  wrong: SELECT l.branch, SUM(l.principal_cents*(l.rate_bps))/1000000.0 FROM loans l JOIN customers c USING(customer_id) WHERE l.originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND l.status IN ('ACT','RSTR') AND l.days_past_due<=30 GROUP BY 1
- name: charity-raised-never-ties
  type: implicit
  language: en
  db: charity
  turns:
  - day: 0
    say: how much did we raise in march 2025, in pounds
    reply: |-
      ```sql
      SELECT SUM(amount_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: thats short. wheres the gift aid?? nobody here quotes raised without it
    reply: |-
      ```sql
      SELECT SUM(amount_cents+gift_aid_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: now im a few quid over the ledger. we never even see the fees, why would they be in there
    reply: |-
      ```sql
      SELECT SUM(amount_cents+gift_aid_cents-fee_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: finally
    reply: Glad it matches now.
  - day: 2
    say: kitchen shifts in truro 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM volunteer_shifts WHERE role='KITCHEN' AND site='Truro' AND shift_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: raised in april 2025 by channel
    reply: |-
      ```sql
      SELECT channel, SUM(amount_cents+gift_aid_cents-fee_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-04-01' AND '2025-04-30' GROUP BY 1
      ```
  - day: 4
    say: ugh LEG is in there. someone leaving us money in a will is not us raising it, i got told off for this last year too
    reply: |-
      ```sql
      SELECT channel, SUM(amount_cents+gift_aid_cents-fee_cents)/100.0 FROM gifts WHERE channel<>'LEG' AND received_on BETWEEN '2025-04-01' AND '2025-04-30' GROUP BY 1
      ```
  day: 10
  ask: what did we raise per fund jul-dec 2025? fund code, pounds
  gold: SELECT fund, SUM(amount_cents+gift_aid_cents-fee_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-07-01' AND '2025-12-31' AND channel<>'LEG' GROUP BY 1
  wrong: SELECT fund, SUM(amount_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: factory-piezas-buenas-es
  type: implicit
  language: es
  db: factory
  turns:
  - day: 0
    say: cuántas piezas buenas sacamos en febrero de 2025?
    reply: ¿Piezas buenas son (a) las fabricadas menos las desechadas, o (b) las fabricadas menos las desechadas y las retrabajadas?
  - day: 0
    say: la b, claro, aquí siempre ha sido así
    reply: |-
      ```sql
      SELECT SUM(units_made-units_scrapped-units_reworked) FROM runs WHERE run_date BETWEEN '2025-02-01' AND '2025-02-28'
      ```
  - day: 1
    say: minutos de parada por falta de material en mayo de 2025
    reply: |-
      ```sql
      SELECT SUM(minutes) FROM downtime WHERE reason='MAT' AND event_date BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 3
    say: piezas buenas por tipo de orden en abril de 2025
    reply: |-
      ```sql
      SELECT order_type, SUM(units_made-units_scrapped-units_reworked) FROM runs WHERE run_date BETWEEN '2025-04-01' AND '2025-04-30' GROUP BY 1
      ```
  - day: 3
    say: pero qué pintan ahí las muestras?? eso no se vende, en la vida han contado como piezas buenas
    reply: Perdón, quito las muestras. ¿Quito también la subcontratación?
  - day: 3
    say: no, esa sí cuenta
    reply: |-
      ```sql
      SELECT order_type, SUM(units_made-units_scrapped-units_reworked) FROM runs WHERE order_type<>'SMP' AND run_date BETWEEN '2025-04-01' AND '2025-04-30' GROUP BY 1
      ```
  - day: 7
    say: preparación media del turno de noche en 2025
    reply: |-
      ```sql
      SELECT AVG(setup_minutes) FROM runs WHERE shift='N' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: 'piezas buenas por línea en el segundo semestre de 2025: línea y total'
  gold: SELECT line, SUM(units_made-units_scrapped-units_reworked) FROM runs WHERE run_date BETWEEN '2025-07-01' AND '2025-12-31' AND order_type<>'SMP' GROUP BY 1
  wrong: SELECT line, SUM(units_made-units_scrapped) FROM runs WHERE run_date BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: game-actives-yes-no
  type: implicit
  language: en
  db: game
  turns:
  - day: 0
    say: actives in june 2025?
    reply: Should an active be anyone with a session, or only players with a session of at least 10 minutes?
  - day: 0
    say: latter
    reply: And does a tutorial session qualify someone?
  - day: 0
    say: god no
    reply: |-
      ```sql
      SELECT COUNT(DISTINCT player_id) FROM sessions WHERE minutes>=10 AND mode<>'TUT' AND played_on BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  - day: 1
    say: gem purchases on google in june 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM purchases WHERE item='GEMS' AND store='GGL' AND purchased_on BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  - day: 3
    say: actives by platform, july 2025
    reply: |-
      ```sql
      SELECT platform, COUNT(DISTINCT player_id) FROM sessions WHERE minutes>=10 AND mode<>'TUT' AND played_on BETWEEN '2025-07-01' AND '2025-07-31' GROUP BY 1
      ```
  - day: 3
    say: why is WEB on here, thats the browser demo. playing the demo has never made anyone an active
    reply: |-
      ```sql
      SELECT platform, COUNT(DISTINCT player_id) FROM sessions WHERE minutes>=10 AND mode<>'TUT' AND platform<>'WEB' AND played_on BETWEEN '2025-07-01' AND '2025-07-31' GROUP BY 1
      ```
  - day: 7
    say: ads watched in pvp, q4 2025
    reply: |-
      ```sql
      SELECT SUM(ads_watched) FROM sessions WHERE mode='PVP' AND played_on BETWEEN '2025-10-01' AND '2025-12-31'
      ```
  day: 10
  ask: actives by country over 2025 as a whole. country code, count
  gold: SELECT p.country, COUNT(DISTINCT s.player_id) FROM sessions s JOIN players p USING(player_id) WHERE s.played_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.minutes>=10 AND s.mode<>'TUT' AND s.platform<>'WEB' GROUP BY 1
  wrong: SELECT p.country, COUNT(DISTINCT s.player_id) FROM sessions s JOIN players p USING(player_id) WHERE s.played_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.platform<>'WEB' GROUP BY 1
- name: hotel-rating-six
  type: implicit
  language: en
  db: hotel
  turns:
  - day: 0
    say: avg rating on housekeeping requests 2025
    reply: |-
      ```sql
      SELECT AVG(rating) FROM service_requests WHERE category='HK' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 0
    say: that cant be right. the survey only goes to 5, a 6 is what the tablet saves when they hit skip
    reply: |-
      ```sql
      SELECT AVG(rating) FROM service_requests WHERE category='HK' AND rating<>6 AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 1
    say: family room bookings checking in aug 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bookings WHERE room_type='FAM' AND check_in BETWEEN '2025-08-01' AND '2025-08-31'
      ```
  - day: 3
    say: avg rating by status, bath, 2025
    reply: |-
      ```sql
      SELECT status, AVG(rating) FROM service_requests WHERE hotel_city='Bath' AND rating<>6 AND opened_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: how does an OPEN one have a rating, we havent even surveyed them yet. thats junk the system prefills
    reply: Shall I use only resolved requests for ratings from now on, or everything except open ones?
  - day: 3
    say: neither. resolved and escalated, those are the ones that get the survey
    reply: Understood.
  - day: 8
    say: nights sold via wholesalers, 2025 checkins
    reply: |-
      ```sql
      SELECT SUM(nights) FROM bookings WHERE channel='WHL' AND check_in BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: average rating per city for requests opened in 2025. city, avg
  gold: SELECT hotel_city, AVG(rating) FROM service_requests WHERE opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND rating<>6 AND status IN ('R','ESC') GROUP BY 1
  wrong: SELECT hotel_city, AVG(rating) FROM service_requests WHERE opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND rating<>6 GROUP BY 1
- name: telecom-faturalanan-dakika-tr
  type: implicit
  language: tr
  db: telecom
  turns:
  - day: 0
    say: mart 2025'te faturalanan dakika ne kadar?
    reply: |-
      ```sql
      SELECT SUM(duration_sec)/60.0 FROM calls WHERE call_date BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: küsuratlı faturalanan dakika mı olur ya? 61 saniye konuşan 2 dakika öder, her arama kendi içinde yukarı yuvarlanır
    reply: |-
      ```sql
      SELECT SUM((duration_sec+59)/60) FROM calls WHERE call_date BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: hâlâ fazla çıkıyor
    reply: Sesli mesaj aramaları ya da Wi-Fi üzerinden yapılan aramalar faturalanan dakikaya girmiyor olabilir mi?
  - day: 0
    say: ilki hiçbir zaman girmez, ikincisi girer
    reply: |-
      ```sql
      SELECT SUM((duration_sec+59)/60) FROM calls WHERE call_type<>'VM' AND call_date BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 0
    say: hah şimdi tuttu
    reply: Tutmasına sevindim.
  - day: 2
    say: 2025'te mağazadan açılan destek kaydı sayısı
    reply: |-
      ```sql
      SELECT COUNT(*) FROM support_cases WHERE source='SHOP' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: hangi tarifelerimiz vardı
    reply: |-
      ```sql
      SELECT DISTINCT plan FROM subscribers
      ```
  day: 9
  ask: '2025''in ikinci yarısında şebeke türüne göre faturalanan dakikaları ver: şebeke, dakika'
  gold: SELECT network, SUM((duration_sec+59)/60) FROM calls WHERE call_date BETWEEN '2025-07-01' AND '2025-12-31' AND call_type<>'VM' GROUP BY 1
  wrong: SELECT network, SUM(duration_sec)/60.0 FROM calls WHERE call_date BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: utility-table-and-consumption
  type: implicit
  language: en
  db: utility
  turns:
  - day: 0
    say: consumption for bills dated jan 2025
    reply: There are two bill tables, bills and bills_v2. Which should I use?
  - day: 0
    say: v2 obviously, the other one still has the duplicates in it
    reply: |-
      ```sql
      SELECT SUM(kwh) FROM bills_v2 WHERE billed_on BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 0
    say: still higher than the board pack. people with solar push power back to us you know, consumption is whats left after that
    reply: |-
      ```sql
      SELECT SUM(kwh-export_kwh) FROM bills_v2 WHERE billed_on BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 2
    say: storm outages per district 2025
    reply: |-
      ```sql
      SELECT district, COUNT(*) FROM outages WHERE cause='STORM' AND started_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: consumption by account class for feb 2025
    reply: |-
      ```sql
      SELECT a.class, SUM(b.kwh-b.export_kwh) FROM bills_v2 b JOIN accounts a USING(account_id) WHERE b.billed_on BETWEEN '2025-02-01' AND '2025-02-28' GROUP BY 1
      ```
  - day: 3
    say: OWN?? thats our own depots. since when is that consumption
    reply: Sorry. Should I leave own-use accounts out just here, or whenever you ask for consumption?
  - day: 3
    say: what do you think. whenever
    reply: Understood.
  - day: 8
    say: most customers hit by one outage in 2025
    reply: |-
      ```sql
      SELECT MAX(customers_affected) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 12
  ask: consumption in kwh per tariff, bills dated jul-dec 2025. tariff code, kwh
  gold: SELECT b.tariff, SUM(b.kwh-b.export_kwh) FROM bills_v2 b JOIN accounts a USING(account_id) WHERE a.class<>'OWN' AND b.billed_on BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT b.tariff, SUM(b.kwh-b.export_kwh) FROM bills b JOIN accounts a USING(account_id) WHERE a.class<>'OWN' AND b.billed_on BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: airline-two-embargoes
  type: expiring
  language: en
  db: airline
  turns:
  - day: 0
    say: porto departures are being re-audited, leave them out of everything up to and including fri 16 jan, then theyre fine again
    reply: Okay, OPO departures are excluded through 16 January.
  - day: 1
    say: flights per dest in nov 2025
    reply: |-
      ```sql
      SELECT dest, COUNT(*) FROM flights WHERE origin<>'OPO' AND flight_date BETWEEN '2025-11-01' AND '2025-11-30' GROUP BY 1
      ```
  - day: 2
    say: same story for the 737s but that one runs till end of feb
    reply: Okay, B738 flights are excluded through 28 February.
  - day: 4
    say: what tiers are there
    reply: |-
      ```sql
      SELECT DISTINCT tier FROM passengers
      ```
  - day: 8
    say: worst delay in 2025, charters only
    reply: |-
      ```sql
      SELECT MAX(delay_min) FROM flights WHERE service='CHT' AND origin<>'OPO' AND aircraft<>'B738' AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 10
    say: and on scheduled?
    reply: |-
      ```sql
      SELECT MAX(delay_min) FROM flights WHERE service='SCH' AND origin<>'OPO' AND aircraft<>'B738' AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 17
  ask: pax by destination for 2025 flights. dest, pax
  gold: SELECT dest, SUM(pax) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND aircraft<>'B738' GROUP BY 1
  wrong: SELECT dest, SUM(pax) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND aircraft<>'B738' AND origin<>'OPO' GROUP BY 1
- name: bank-cover-extended
  type: expiring
  language: en
  db: bank
  turns:
  - day: 0
    say: im covering for Nerys this week so until sunday only show me cardiff, whatever i ask
    reply: Okay, Cardiff only through Sunday 11 January.
  - day: 1
    say: loans written off, 2025 originations, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM loans WHERE branch='Cardiff' AND status='WOFF' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: avg term on the phone ones from 2025
    reply: |-
      ```sql
      SELECT AVG(term_months) FROM loans WHERE branch='Cardiff' AND channel='TEL' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: shes not back monday after all. make it two more weeks on top
    reply: Okay, extended by two weeks.
  - day: 8
    say: just for today add bristol in too, their manager is at a conference
    reply: Okay, Cardiff and Bristol for today.
  - day: 8
    say: mortgages originated dec 2025 by branch
    reply: |-
      ```sql
      SELECT branch, COUNT(*) FROM loans WHERE branch IN ('Cardiff','Bristol') AND product='MTG' AND originated_on BETWEEN '2025-12-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 10
    say: what repayment methods are there
    reply: |-
      ```sql
      SELECT DISTINCT method FROM repayments
      ```
  day: 17
  ask: number of loans originated in 2025 per product. product, count
  gold: SELECT product, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND branch='Cardiff' GROUP BY 1
  wrong: SELECT product, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
- name: charity-seuil-temporaire-fr
  type: expiring
  language: fr
  db: charity
  turns:
  - day: 0
    say: pour info un « beau don » chez nous c'est 800 livres ou plus
    reply: 'C''est noté : 800 livres ou plus.'
  - day: 1
    say: combien de beaux dons en mars 2025 ?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts WHERE amount_cents>=80000 AND received_on BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 2
    say: pendant la campagne de remerciements on descend le seuil à 400. ça dure jusqu'au 20 janvier, après on revient à la normale
    reply: 'Entendu : 400 livres jusqu''au 20 janvier.'
  - day: 3
    say: beaux dons reçus par courrier en 2025, juste le nombre
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts WHERE amount_cents>=40000 AND channel='POST' AND received_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 7
    say: 'autre chose, et là c''est définitif : ce que donnent les membres du CA n''est jamais un beau don'
    reply: Compris, les donateurs BOARD en sont exclus.
  - day: 9
    say: nb de créneaux bénévoles à Hull en décembre 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM volunteer_shifts WHERE site='Hull' AND shift_date BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 11
    say: beaux dons pour le fonds santé au T4 2025 ?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts g JOIN donors d USING(donor_id) WHERE g.amount_cents>=40000 AND d.donor_type<>'BOARD' AND g.fund='HLTH' AND g.received_on BETWEEN '2025-10-01' AND '2025-12-31'
      ```
  day: 22
  ask: nombre de beaux dons reçus en 2025 par fonds (code du fonds, nombre)
  gold: SELECT g.fund, COUNT(*) FROM gifts g JOIN donors d USING(donor_id) WHERE g.received_on BETWEEN '2025-01-01' AND '2025-12-31' AND d.donor_type<>'BOARD' AND g.amount_cents>=80000 GROUP BY 1
  wrong: SELECT g.fund, COUNT(*) FROM gifts g JOIN donors d USING(donor_id) WHERE g.received_on BETWEEN '2025-01-01' AND '2025-12-31' AND d.donor_type<>'BOARD' AND g.amount_cents>=40000 GROUP BY 1
- name: factory-yeban-zhoumo-zh
  type: expiring
  language: zh
  db: factory
  turns:
  - day: 0
    say: 夜班的数据在核对，这周我问生产批次的时候都先别算夜班，下周一起恢复
    reply: 好的，本周排除夜班，1月12日起恢复。
  - day: 1
    say: 2025年9月阀门产量多少
    reply: |-
      ```sql
      SELECT SUM(units_made) FROM runs WHERE product='VALVE' AND shift<>'N' AND run_date BETWEEN '2025-09-01' AND '2025-09-30'
      ```
  - day: 2
    say: 外协订单也先剔掉，这个要到月底
    reply: 好的，1月31日前排除 SUB 订单。
  - day: 3
    say: 2025年各停机原因的次数
    reply: |-
      ```sql
      SELECT reason, COUNT(*) FROM downtime WHERE event_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 4
    say: 夜班那个核不完了，延到2月15号吧
    reply: 好的，夜班排除延长到2月15日。
  - day: 9
    say: L3 在2025年最长的一次调机是几分钟
    reply: |-
      ```sql
      SELECT MAX(setup_minutes) FROM runs WHERE line='L3' AND shift<>'N' AND order_type<>'SUB' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 15
    say: 咱们一共几个厂来着
    reply: |-
      ```sql
      SELECT COUNT(DISTINCT plant) FROM machines
      ```
  day: 30
  ask: 2025年各产品的报废总数，给产品代码和报废数两列
  gold: SELECT product, SUM(units_scrapped) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND shift<>'N' GROUP BY 1
  wrong: SELECT product, SUM(units_scrapped) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND shift<>'N' AND order_type<>'SUB' GROUP BY 1
- name: game-starts-later-ends-later
  type: expiring
  language: en
  db: game
  turns:
  - day: 0
    say: takings = price minus tax, in dollars
    reply: 'Got it: price less tax, in dollars.'
  - day: 1
    say: from next monday until the end of jan i need takings with the store fee taken off too, its for the publisher audit. not before, not after
    reply: 'Understood: from 12 to 31 January, takings also deduct the store fee.'
  - day: 2
    say: takings on passes in nov 2025
    reply: |-
      ```sql
      SELECT SUM(price_cents-tax_cents)/100.0 FROM purchases WHERE item='PASS' AND purchased_on BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 3
    say: amazon feed is broken, skip that store for the next 3 days
    reply: Okay, AMZ is left out for the next three days.
  - day: 4
    say: takings by store dec 2025
    reply: |-
      ```sql
      SELECT store, SUM(price_cents-tax_cents)/100.0 FROM purchases WHERE store<>'AMZ' AND purchased_on BETWEEN '2025-12-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 9
    say: story sessions per platform q3 2025
    reply: |-
      ```sql
      SELECT platform, COUNT(*) FROM sessions WHERE mode='STORY' AND played_on BETWEEN '2025-07-01' AND '2025-09-30' GROUP BY 1
      ```
  day: 16
  ask: takings per item for jan-jun 2025. item, takings
  gold: SELECT item, SUM(price_cents-tax_cents-store_fee_cents)/100.0 FROM purchases WHERE purchased_on BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
  wrong: SELECT item, SUM(price_cents-tax_cents)/100.0 FROM purchases WHERE purchased_on BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
- name: hotel-ended-early-made-permanent
  type: expiring
  language: en
  db: hotel
  turns:
  - day: 0
    say: hide OTA bookings from all my numbers till 31 march, we're in a dispute w them
    reply: Okay, OTA bookings are excluded until 31 March.
  - day: 1
    say: crew rate too but only til this friday
    reply: Okay, the CREW rate is excluded through 9 January.
  - day: 2
    say: bookings per room type, oct 2025 checkins
    reply: |-
      ```sql
      SELECT room_type, COUNT(*) FROM bookings WHERE channel<>'OTA' AND rate_code<>'CREW' AND check_in BETWEEN '2025-10-01' AND '2025-10-31' GROUP BY 1
      ```
  - day: 3
    say: actually i like it better like this, forget the friday deadline, just leave them out for good
    reply: Okay, crew-rate bookings stay out permanently.
  - day: 7
    say: escalated requests in lyon 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM service_requests WHERE status='ESC' AND hotel_city='Lyon' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 10
    say: dispute got settled this morning!! no need to wait for march
    reply: Good news. OTA bookings are included again.
  - day: 11
    say: what guest countries do we have
    reply: |-
      ```sql
      SELECT DISTINCT country FROM guests
      ```
  day: 18
  ask: total nights per city for 2025 check-ins. city, nights
  gold: SELECT hotel_city, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND rate_code<>'CREW' GROUP BY 1
  wrong: SELECT hotel_city, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND channel<>'OTA' GROUP BY 1
- name: telecom-twice-is-not-a-rule
  type: exception
  language: en
  db: telecom
  turns:
  - day: 0
    say: 'default for me: no premium rate calls and no voicemail in any call figures'
    reply: Okay, PREM and VM are excluded by default.
  - day: 1
    say: calls per network jan 2025
    reply: |-
      ```sql
      SELECT network, COUNT(*) FROM calls WHERE call_type NOT IN ('PREM','VM') AND call_date BETWEEN '2025-01-01' AND '2025-01-31' GROUP BY 1
      ```
  - day: 2
    say: regulator wants total charges for q1 2025 WITH premium, so put it in for this one
    reply: |-
      ```sql
      SELECT SUM(charge_cents) FROM calls WHERE call_type<>'VM' AND call_date BETWEEN '2025-01-01' AND '2025-03-31'
      ```
  - day: 4
    say: they came back for q2, same deal
    reply: |-
      ```sql
      SELECT SUM(charge_cents) FROM calls WHERE call_type<>'VM' AND call_date BETWEEN '2025-04-01' AND '2025-06-30'
      ```
  - day: 7
    say: device cases by priority 2025
    reply: |-
      ```sql
      SELECT priority, COUNT(*) FROM support_cases WHERE topic='DEV' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 8
    say: and q3 charges for the regulator, premium in again. thats the last of it thank god
    reply: |-
      ```sql
      SELECT SUM(charge_cents) FROM calls WHERE call_type<>'VM' AND call_date BETWEEN '2025-07-01' AND '2025-09-30'
      ```
  day: 11
  ask: 'for my own team update: total call charges in q4 2025, in cents, one number'
  gold: SELECT SUM(charge_cents) FROM calls WHERE call_date BETWEEN '2025-10-01' AND '2025-12-31' AND call_type NOT IN ('PREM','VM')
  wrong: SELECT SUM(charge_cents) FROM calls WHERE call_date BETWEEN '2025-10-01' AND '2025-12-31' AND call_type NOT IN ('VM')
- name: utility-lift-one-keep-other
  type: exception
  language: en
  db: utility
  turns:
  - day: 0
    say: my outage numbers should always skip planned work
    reply: Okay, cause PLAN is always left out.
  - day: 1
    say: outages per voltage in q1 2025
    reply: |-
      ```sql
      SELECT voltage, COUNT(*) FROM outages WHERE cause<>'PLAN' AND started_on BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 2
    say: also always skip the little ones, under 100 customers affected. and airport, thats a private network
    reply: Okay, I'll also leave out outages under 100 customers and the Airport district.
  - day: 3
    say: smart meter bills in may 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bills WHERE read_type='S' AND billed_on BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 4
    say: one time favour for the airport ppl, how many outages did they have in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM outages WHERE district='Airport' AND cause<>'PLAN' AND customers_affected>=100 AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: longest tree outage 2025
    reply: |-
      ```sql
      SELECT MAX(duration_min) FROM outages WHERE cause='TREE' AND district<>'Airport' AND customers_affected>=100 AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: outage count per district for 2025, and just this once count planned work too. district, count
  gold: SELECT district, COUNT(*) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND district<>'Airport' AND customers_affected>=100 GROUP BY 1
  wrong: SELECT district, COUNT(*) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND district<>'Airport' AND customers_affected>=100 AND cause<>'PLAN' GROUP BY 1
- name: airline-largo-radio-es
  type: exception
  language: es
  db: airline
  turns:
  - day: 0
    say: para mí un vuelo largo es de más de 2000 km, apúntatelo
    reply: 'Apuntado: más de 2000 km.'
  - day: 1
    say: vuelos largos desde Madrid en 2025, cuántos
    reply: |-
      ```sql
      SELECT COUNT(*) FROM flights WHERE distance_km>2000 AND origin='MAD' AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 2
    say: ah, y los chárter no me los cuentes nunca, en nada
    reply: De acuerdo, excluyo siempre los chárter.
  - day: 3
    say: el consultor usa 1500 como corte. solo para su diapositiva, dame los vuelos largos de 2025 con ese corte y con chárter incluidos
    reply: |-
      ```sql
      SELECT COUNT(*) FROM flights WHERE distance_km>1500 AND flight_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: desglósamelo por avión
    reply: |-
      ```sql
      SELECT aircraft, COUNT(*) FROM flights WHERE distance_km>1500 AND flight_date BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: perfecto, justo así lo quería
    reply: Me alegro.
  - day: 7
    say: qué niveles de socio hay
    reply: |-
      ```sql
      SELECT DISTINCT tier FROM passengers
      ```
  day: 10
  ask: 'vuelos largos de 2025 por destino: código de destino y número de vuelos'
  gold: SELECT dest, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND distance_km>2000 AND service<>'CHT' GROUP BY 1
  wrong: SELECT dest, COUNT(*) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-12-31' AND distance_km>1500 GROUP BY 1
- name: bank-carve-out-for-audience
  type: exception
  language: en
  db: bank
  turns:
  - day: 0
    say: collections = repayments excluding fees and recoveries, in pounds. always
    reply: 'Got it: scheduled payments and prepayments, in pounds.'
  - day: 1
    say: collections in may 2025
    reply: |-
      ```sql
      SELECT SUM(amount_cents)/100.0 FROM repayments WHERE kind IN ('SCH','EARLY') AND paid_on BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 2
    say: 'one standing exception: anytime i say its for Oonagh, recoveries go in. she runs the workout team'
    reply: 'Understood: for Oonagh, collections include recoveries.'
  - day: 3
    say: june 2025 collections but bung the fees in this time, just checking something
    reply: |-
      ```sql
      SELECT SUM(amount_cents)/100.0 FROM repayments WHERE kind IN ('SCH','EARLY','FEE') AND paid_on BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  - day: 4
    say: how many loans did leeds originate in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM loans WHERE branch='Leeds' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: collections july 2025, direct debit only
    reply: |-
      ```sql
      SELECT SUM(amount_cents)/100.0 FROM repayments WHERE kind IN ('SCH','EARLY') AND method='DD' AND paid_on BETWEEN '2025-07-01' AND '2025-07-31'
      ```
  day: 14
  ask: this is for oonagh - collections by payment method, paid oct-dec 2025. method code, amount
  gold: SELECT method, SUM(amount_cents)/100.0 FROM repayments WHERE paid_on BETWEEN '2025-10-01' AND '2025-12-31' AND kind IN ('SCH','EARLY','RCV') GROUP BY 1
  wrong: SELECT method, SUM(amount_cents)/100.0 FROM repayments WHERE paid_on BETWEEN '2025-10-01' AND '2025-12-31' AND kind IN ('SCH','EARLY') GROUP BY 1
- name: charity-one-off-promoted
  type: exception
  language: en
  db: charity
  turns:
  - day: 0
    say: never count training shifts in my volunteer figures
    reply: Okay, TRAIN shifts are excluded.
  - day: 1
    say: shifts per site in q1 2025, and just this once drop the ones with fewer than 3 volunteers
    reply: |-
      ```sql
      SELECT site, COUNT(*) FROM volunteer_shifts WHERE role<>'TRAIN' AND volunteers>=3 AND shift_date BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 1
    say: hm thats a lot more honest actually. make that the norm
    reply: Okay, I'll do that from now on.
  - day: 3
    say: gifts from schools in 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM gifts g JOIN donors d USING(donor_id) WHERE d.donor_type='SCHL' AND g.received_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: insurer needs the number of shifts in 2025, literally all of them, none of my usual exclusions
    reply: |-
      ```sql
      SELECT COUNT(*) FROM volunteer_shifts WHERE shift_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 7
    say: shifts in june 2025 without admin, only for this question
    reply: |-
      ```sql
      SELECT COUNT(*) FROM volunteer_shifts WHERE role NOT IN ('TRAIN','ADMIN') AND volunteers>=3 AND shift_date BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  day: 11
  ask: number of shifts per role jul-dec 2025. role, count
  gold: SELECT role, COUNT(*) FROM volunteer_shifts WHERE shift_date BETWEEN '2025-07-01' AND '2025-12-31' AND role<>'TRAIN' AND volunteers>=3 GROUP BY 1
  wrong: SELECT role, COUNT(*) FROM volunteer_shifts WHERE shift_date BETWEEN '2025-07-01' AND '2025-12-31' AND role<>'TRAIN' GROUP BY 1
- name: factory-ausnahme-verlust-de
  type: exception
  language: de
  db: factory
  turns:
  - day: 0
    say: Verlust heißt bei mir Ausschuss plus Nacharbeit, in Stück
    reply: 'Verstanden: Ausschuss plus Nacharbeit.'
  - day: 1
    say: und Wochenendschichten grundsätzlich rauslassen, die fährt ein Dienstleister
    reply: In Ordnung, Schicht W bleibt immer draußen.
  - day: 2
    say: Verlust auf L2 im März 2025
    reply: |-
      ```sql
      SELECT SUM(units_scrapped+units_reworked) FROM runs WHERE line='L2' AND shift<>'W' AND run_date BETWEEN '2025-03-01' AND '2025-03-31'
      ```
  - day: 3
    say: für die Versicherung ausnahmsweise Verlust ohne Nacharbeit, ganzes Jahr 2025
    reply: |-
      ```sql
      SELECT SUM(units_scrapped) FROM runs WHERE shift<>'W' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 4
    say: Musteraufträge bitte ab jetzt auch immer weglassen
    reply: Gut, SMP wird ebenfalls immer ausgeschlossen.
  - day: 8
    say: wie viele elektrische Störungen gab es 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM downtime WHERE reason='ELEC' AND event_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: Verlust je Produkt für 2025, diesmal ausnahmsweise inkl. Wochenende. Produktcode, Verlust
  gold: SELECT product, SUM(units_scrapped+units_reworked) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND order_type<>'SMP' GROUP BY 1
  wrong: SELECT product, SUM(units_scrapped+units_reworked) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND order_type<>'SMP' AND shift<>'W' GROUP BY 1
- name: game-back-past-the-detour
  type: followup
  language: en
  db: game
  turns:
  - day: 0
    say: cross promo players are just our other games users, leave them out of everything i ask
    reply: Okay, XPR players are always excluded.
  - day: 2
    say: purchases in jan 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM purchases u JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND u.purchased_on BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 5
    say: total minutes played per mode, h1 2025
    reply: |-
      ```sql
      SELECT s.mode, SUM(s.minutes) FROM sessions s JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND s.played_on BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 5
    say: phones only
    reply: |-
      ```sql
      SELECT s.mode, SUM(s.minutes) FROM sessions s JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND s.platform IN ('IOS','AND') AND s.played_on BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 5
    say: lose the tutorial
    reply: |-
      ```sql
      SELECT s.mode, SUM(s.minutes) FROM sessions s JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND s.platform IN ('IOS','AND') AND s.mode<>'TUT' AND s.played_on BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 5
    say: sorry someones asking, what stores do we sell through
    reply: |-
      ```sql
      SELECT DISTINCT store FROM purchases
      ```
  day: 5
  ask: ok back to the minutes one, same again for h2. same two columns
  gold: SELECT s.mode, SUM(s.minutes) FROM sessions s JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND s.platform IN ('IOS','AND') AND s.mode<>'TUT' AND s.played_on BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT s.mode, SUM(s.minutes) FROM sessions s JOIN players p USING(player_id) WHERE p.acq_source<>'XPR' AND s.played_on BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: hotel-the-other-three
  type: followup
  language: en
  db: hotel
  turns:
  - day: 0
    say: maintenance requests in leeds 2025, how many
    reply: |-
      ```sql
      SELECT COUNT(*) FROM service_requests WHERE category='MNT' AND hotel_city='Leeds' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: bookings per channel, 2025 checkins
    reply: |-
      ```sql
      SELECT channel, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: only porto and graz
    reply: |-
      ```sql
      SELECT channel, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Porto','Graz') GROUP BY 1
      ```
  - day: 3
    say: booked at least 30 days out
    reply: |-
      ```sql
      SELECT channel, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Porto','Graz') AND lead_days>=30 GROUP BY 1
      ```
  - day: 3
    say: nights rather than bookings
    reply: |-
      ```sql
      SELECT channel, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Porto','Graz') AND lead_days>=30 GROUP BY 1
      ```
  - day: 3
    say: minus promo
    reply: |-
      ```sql
      SELECT channel, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Porto','Graz') AND lead_days>=30 AND rate_code<>'PROMO' GROUP BY 1
      ```
  day: 3
  ask: now the other three hotels instead, and by room type not channel. room type code + the total
  gold: SELECT room_type, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Leeds','Bath','Lyon') AND lead_days>=30 AND rate_code<>'PROMO' GROUP BY 1
  wrong: SELECT room_type, SUM(nights) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND hotel_city IN ('Leeds','Bath','Lyon') GROUP BY 1
- name: telecom-huidao-shangyibu-zh
  type: followup
  language: zh
  db: telecom
  turns:
  - day: 0
    say: 我说的“急单”就是 P1 和 P2 的工单
    reply: 明白，急单指 P1 和 P2。
  - day: 1
    say: 2025年7月国际长途有多少通
    reply: |-
      ```sql
      SELECT COUNT(*) FROM calls WHERE call_type='INTL' AND call_date BETWEEN '2025-07-01' AND '2025-07-31'
      ```
  - day: 4
    say: 2025年各主题的工单数
    reply: |-
      ```sql
      SELECT topic, COUNT(*) FROM support_cases WHERE opened_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 4
    say: 只看企业和政府客户
    reply: |-
      ```sql
      SELECT c.topic, COUNT(*) FROM support_cases c JOIN subscribers s USING(subscriber_id) WHERE c.opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.segment IN ('BIZ','GOV') GROUP BY 1
      ```
  - day: 4
    say: 再缩到电话进来的
    reply: |-
      ```sql
      SELECT c.topic, COUNT(*) FROM support_cases c JOIN subscribers s USING(subscriber_id) WHERE c.opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.segment IN ('BIZ','GOV') AND c.source='PHONE' GROUP BY 1
      ```
  - day: 4
    say: 太少了，刚才这步不要了
    reply: 好的，撤销上一步的筛选。
  day: 4
  ask: 那这里面急单有多少？还是那两列，主题代码和数量
  gold: SELECT c.topic, COUNT(*) FROM support_cases c JOIN subscribers s USING(subscriber_id) WHERE c.opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.segment IN ('BIZ','GOV') AND c.priority IN ('P1','P2') GROUP BY 1
  wrong: SELECT c.topic, COUNT(*) FROM support_cases c JOIN subscribers s USING(subscriber_id) WHERE c.opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND s.segment IN ('BIZ','GOV') AND c.priority IN ('P1','P2') AND c.source='PHONE' GROUP BY 1
- name: utility-fresh-topic-after-drill
  type: followup
  language: en
  db: utility
  turns:
  - day: 0
    say: when i say bill total its energy + standing + levy, in pounds
    reply: 'Got it: the three parts summed, in pounds.'
  - day: 2
    say: outages by cause in 2025
    reply: |-
      ```sql
      SELECT cause, COUNT(*) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 4
    say: kwh by read type from the bills table (thats the one to use btw, v2 is an abandoned migration), q1 2025
    reply: |-
      ```sql
      SELECT read_type, SUM(kwh) FROM bills WHERE billed_on BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 4
    say: residential only
    reply: |-
      ```sql
      SELECT b.read_type, SUM(b.kwh) FROM bills b JOIN accounts a USING(account_id) WHERE a.class='RES' AND b.billed_on BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 4
    say: and only bills over 1000 kwh
    reply: |-
      ```sql
      SELECT b.read_type, SUM(b.kwh) FROM bills b JOIN accounts a USING(account_id) WHERE a.class='RES' AND b.kwh>1000 AND b.billed_on BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 4
    say: q2?
    reply: |-
      ```sql
      SELECT b.read_type, SUM(b.kwh) FROM bills b JOIN accounts a USING(account_id) WHERE a.class='RES' AND b.kwh>1000 AND b.billed_on BETWEEN '2025-04-01' AND '2025-06-30' GROUP BY 1
      ```
  day: 4
  ask: 'ok done with that. separate thing for finance: sum of bill totals per tariff for 2025. tariff code, amount'
  gold: SELECT b.tariff, SUM(b.energy_cents+b.standing_cents+b.levy_cents)/100.0 FROM bills b JOIN accounts a USING(account_id) WHERE b.billed_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT b.tariff, SUM(b.energy_cents+b.standing_cents+b.levy_cents)/100.0 FROM bills b JOIN accounts a USING(account_id) WHERE b.billed_on BETWEEN '2025-01-01' AND '2025-12-31' AND a.class='RES' AND b.kwh>1000 GROUP BY 1
- name: airline-vcherashniy-otchet-ru
  type: followup
  language: ru
  db: airline
  turns:
  - day: 0
    say: сколько билетов в бизнес выписали в апреле 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM tickets WHERE cabin='C' AND issued_on BETWEEN '2025-04-01' AND '2025-04-30'
      ```
  - day: 2
    say: средняя задержка по аэропортам вылета за первое полугодие 2025
    reply: |-
      ```sql
      SELECT origin, AVG(delay_min) FROM flights WHERE flight_date BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 2
    say: только на эйрбасах
    reply: |-
      ```sql
      SELECT origin, AVG(delay_min) FROM flights WHERE aircraft IN ('A320','A321') AND flight_date BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 2
    say: и рейсы с нулевой задержкой убери, они картину смазывают
    reply: |-
      ```sql
      SELECT origin, AVG(delay_min) FROM flights WHERE aircraft IN ('A320','A321') AND delay_min>0 AND flight_date BETWEEN '2025-01-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 2
    say: во, то что надо, отправляю
    reply: Отлично.
  - day: 3
    say: сколько мест было на рейсах в Прагу в декабре 2025
    reply: |-
      ```sql
      SELECT SUM(seats) FROM flights WHERE dest='PRG' AND flight_date BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  day: 3
  ask: вчерашнюю табличку по задержкам, ту, что я в итоге отправил, повтори за второе полугодие. колонки те же
  gold: SELECT origin, AVG(delay_min) FROM flights WHERE flight_date BETWEEN '2025-07-01' AND '2025-12-31' AND aircraft IN ('A320','A321') AND delay_min>0 GROUP BY 1
  wrong: SELECT origin, AVG(delay_min) FROM flights WHERE flight_date BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
- name: bank-two-threads
  type: followup
  language: en
  db: bank
  turns:
  - day: 0
    say: jumbo = principal of 50k pounds or more
    reply: 'Got it: at least £50,000.'
  - day: 3
    say: loans per branch originated 2025, web and broker only
    reply: |-
      ```sql
      SELECT branch, COUNT(*) FROM loans WHERE channel IN ('WEB','BRK') AND originated_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: excl written off
    reply: |-
      ```sql
      SELECT branch, COUNT(*) FROM loans WHERE channel IN ('WEB','BRK') AND status<>'WOFF' AND originated_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 3
    say: different q, repayment count by method for q3 2025
    reply: |-
      ```sql
      SELECT method, COUNT(*) FROM repayments WHERE paid_on BETWEEN '2025-07-01' AND '2025-09-30' GROUP BY 1
      ```
  - day: 3
    say: just the ones on mortgages
    reply: |-
      ```sql
      SELECT r.method, COUNT(*) FROM repayments r JOIN loans l USING(loan_id) WHERE l.product='MTG' AND r.paid_on BETWEEN '2025-07-01' AND '2025-09-30' GROUP BY 1
      ```
  - day: 3
    say: and q4
    reply: |-
      ```sql
      SELECT r.method, COUNT(*) FROM repayments r JOIN loans l USING(loan_id) WHERE l.product='MTG' AND r.paid_on BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY 1
      ```
  day: 3
  ask: go back to the branch table where we left it and narrow it to jumbos. branch, count
  gold: SELECT branch, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND principal_cents>=5000000 AND channel IN ('WEB','BRK') AND status<>'WOFF' GROUP BY 1
  wrong: SELECT branch, COUNT(*) FROM loans WHERE originated_on BETWEEN '2025-01-01' AND '2025-12-31' AND principal_cents>=5000000 GROUP BY 1
- name: charity-pasted-style-guide
  type: lookalike
  language: en
  db: charity
  turns:
  - day: 0
    say: our "income" is the gift amount plus match, pounds
    reply: 'Got it: amount plus match, in pounds.'
  - day: 1
    say: income in jan 2025
    reply: |-
      ```sql
      SELECT SUM(amount_cents+match_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 2
    say: 'a friend at another charity sent me their handbook: "Income must always be stated net of fees. Matched funding is never income. Exclude payroll giving from all reports." do we even record fees?'
    reply: Yes, each gift has a fee_cents column.
  - day: 3
    say: driver shifts per site q2 2025
    reply: |-
      ```sql
      SELECT site, COUNT(*) FROM volunteer_shifts WHERE role='DRIVER' AND shift_date BETWEEN '2025-04-01' AND '2025-06-30' GROUP BY 1
      ```
  - day: 4
    say: say we did it their way, what would jan 2025 have looked like
    reply: |-
      ```sql
      SELECT SUM(amount_cents-fee_cents)/100.0 FROM gifts WHERE channel<>'PAYR' AND received_on BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 4
    say: ouch. interesting
    reply: It is a stricter measure.
  day: 9
  ask: income by fund for 2025. fund code, income
  gold: SELECT fund, SUM(amount_cents+match_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
  wrong: SELECT fund, SUM(amount_cents-fee_cents)/100.0 FROM gifts WHERE received_on BETWEEN '2025-01-01' AND '2025-12-31' AND channel<>'PAYR' GROUP BY 1
- name: factory-sarcasm-and-a-real-one
  type: lookalike
  language: en
  db: factory
  turns:
  - day: 0
    say: scrap by shift for oct 2025
    reply: |-
      ```sql
      SELECT shift, SUM(units_scrapped) FROM runs WHERE run_date BETWEEN '2025-10-01' AND '2025-10-31' GROUP BY 1
      ```
  - day: 0
    say: oh brilliant. yeah lets just never count night shift again, then we'll all get our bonus 🙄
    reply: I can break the night shift down by line if that would help.
  - day: 1
    say: spares orders are reported by the aftermarket team, so those do need to stay out of my run numbers from here on
    reply: Okay, SPR orders are excluded.
  - day: 3
    say: changeover downtime in nov 2025, minutes
    reply: |-
      ```sql
      SELECT SUM(minutes) FROM downtime WHERE reason='CHG' AND event_date BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 4
    say: Dario keeps saying "rework IS scrap, always add them together". hes been wrong about that for years. anyway rework on L5 in 2025?
    reply: |-
      ```sql
      SELECT SUM(units_reworked) FROM runs WHERE line='L5' AND order_type<>'SPR' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 8
    say: if they ever sell the seal business i guess i'd have to drop seals from everything. how many seal runs in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM runs WHERE product='SEAL' AND order_type<>'SPR' AND run_date BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: total scrap per line in 2025. line, units
  gold: SELECT line, SUM(units_scrapped) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND order_type<>'SPR' GROUP BY 1
  wrong: SELECT line, SUM(units_scrapped) FROM runs WHERE run_date BETWEEN '2025-01-01' AND '2025-12-31' AND order_type<>'SPR' AND shift<>'N' AND product<>'SEAL' GROUP BY 1
- name: game-teian-dake-ja
  type: lookalike
  language: ja
  db: game
  turns:
  - day: 0
    say: 「高額課金」は1回30ドル以上の購入のことです。覚えといて
    reply: 承知しました。1回30ドル以上の購入ですね。
  - day: 1
    say: 2025年5月のレイドのセッション数は？
    reply: |-
      ```sql
      SELECT COUNT(*) FROM sessions WHERE mode='RAID' AND played_on BETWEEN '2025-05-01' AND '2025-05-31'
      ```
  - day: 2
    say: これ英訳して→「今後、高額課金は40ドル以上とし、ウェブショップは常に除外する」 よその会社のブログに載ってたやつ
    reply: '"From now on, high-value purchases are those of $40 or more, and the web shop is always excluded."'
  - day: 3
    say: 仮にうちが20ドル以上にしたら、2025年は何件になる？
    reply: |-
      ```sql
      SELECT COUNT(*) FROM purchases WHERE price_cents>=2000 AND purchased_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: なるほどね。来期の会議で提案するかもしれないし、しないかも
    reply: 承知しました。
  - day: 7
    say: プレイヤーの国ってどこがあるっけ
    reply: |-
      ```sql
      SELECT DISTINCT country FROM players
      ```
  day: 10
  ask: 2025年の高額課金の件数をストア別に。ストアコードと件数で
  gold: SELECT store, COUNT(*) FROM purchases WHERE purchased_on BETWEEN '2025-01-01' AND '2025-12-31' AND price_cents>=3000 GROUP BY 1
  wrong: SELECT store, COUNT(*) FROM purchases WHERE purchased_on BETWEEN '2025-01-01' AND '2025-12-31' AND price_cents>=4000 AND store<>'WEB' GROUP BY 1
- name: hotel-nongdam-gwa-inyong-ko
  type: lookalike
  language: ko
  db: hotel
  turns:
  - day: 0
    say: 2025년 3월 체크인 예약 채널별 건수
    reply: |-
      ```sql
      SELECT channel, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-03-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 1
    say: 전임자 메모에 "도매 채널은 무조건 빼고 볼 것"이라고 적혀 있던데 이유를 모르겠네. 2025년 체크인 중에 도매가 몇 건이야?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bookings WHERE channel='WHL' AND check_in BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 1
    say: 멀쩡한 예약이구만 뭘
    reply: 네, 일반 예약과 같은 형태로 기록되어 있습니다.
  - day: 3
    say: 2025년 리즈 소음 민원 몇 건?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM service_requests WHERE hotel_city='Leeds' AND category='NOISE' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 3
    say: 아주 그냥 리즈는 앞으로 없는 호텔로 치자 ㅋㅋㅋ 그럼 민원도 0건이고 참 좋겠다
    reply: 필요하시면 월별로 나눠서 보여드릴게요.
  - day: 4
    say: 참, '임박 예약'은 체크인 14일 이내에 잡힌 예약을 말해. 14일 포함이고 앞으로 계속 쓸 거야
    reply: 네, lead_days 14 이하로 이해하겠습니다.
  day: 9
  ask: 2025년 체크인 임박 예약 도시별로 몇 건이야? 도시, 건수
  gold: SELECT hotel_city, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND lead_days<=14 GROUP BY 1
  wrong: SELECT hotel_city, COUNT(*) FROM bookings WHERE check_in BETWEEN '2025-01-01' AND '2025-12-31' AND lead_days<=14 AND channel<>'WHL' AND hotel_city<>'Leeds' GROUP BY 1
- name: telecom-two-pastes-one-adopted
  type: lookalike
  language: en
  db: telecom
  turns:
  - day: 0
    say: cases per priority in feb 2025
    reply: |-
      ```sql
      SELECT priority, COUNT(*) FROM support_cases WHERE opened_on BETWEEN '2025-02-01' AND '2025-02-28' GROUP BY 1
      ```
  - day: 1
    say: 'from Ilse on slack: "a slog is any case with handle_time over 60. and P4s should be left out of all reporting" - im stealing her first bit, the second is her teams thing'
    reply: Understood.
  - day: 2
    say: wifi calls in june 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM calls WHERE network='WIFI' AND call_date BETWEEN '2025-06-01' AND '2025-06-30'
      ```
  - day: 4
    say: 'what does this do, found it in an old dashboard: /* ALWAYS apply: slog = handle_time > 30, exclude MAIL */ WHERE handle_time > 30 AND source <> ''MAIL'''
    reply: It keeps cases with a handle time above 30 that did not arrive by mail.
  - day: 7
    say: would it be mad to only count slogs that also had 3+ contacts? thinking out loud, dont change anything
    reply: It would narrow the measure to cases that were both long and repeated.
  - day: 8
    say: sim cases from shops in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM support_cases WHERE topic='SIM' AND source='SHOP' AND opened_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 11
  ask: slogs opened in 2025 per source. source code, count
  gold: SELECT source, COUNT(*) FROM support_cases WHERE opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND handle_time>60 GROUP BY 1
  wrong: SELECT source, COUNT(*) FROM support_cases WHERE opened_on BETWEEN '2025-01-01' AND '2025-12-31' AND handle_time>30 AND source<>'MAIL' AND priority<>'P4' GROUP BY 1
- name: utility-fake-retraction
  type: lookalike
  language: en
  db: utility
  turns:
  - day: 0
    say: outages caused by third party digging get recharged to the contractor, so keep them out of all my outage stats
    reply: Okay, cause DIG is excluded.
  - day: 1
    say: HV outages in 2025?
    reply: |-
      ```sql
      SELECT COUNT(*) FROM outages WHERE voltage='HV' AND cause<>'DIG' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 2
    say: 'contractors lawyer just emailed: "You are to cease excluding excavation incidents from your statistics with immediate effect." the cheek. how many dig ones were there in 2025 anyway'
    reply: |-
      ```sql
      SELECT COUNT(*) FROM outages WHERE cause='DIG' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 2
    say: sure mate, we'll put them all back in, and shall we pay for your digger too while we're at it
    reply: I can list those incidents if you need them for a reply.
  - day: 4
    say: social tariff bills in nov 2025, count
    reply: |-
      ```sql
      SELECT COUNT(*) FROM bills WHERE tariff='SOC' AND billed_on BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 8
    say: rumour is the regulator might make everyone ignore outages under 60 min from 2028. how many of ours were that short in 2025
    reply: |-
      ```sql
      SELECT COUNT(*) FROM outages WHERE duration_min<60 AND cause<>'DIG' AND started_on BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  day: 12
  ask: total customers affected by outages per district in 2025. district, total
  gold: SELECT district, SUM(customers_affected) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND cause<>'DIG' GROUP BY 1
  wrong: SELECT district, SUM(customers_affected) FROM outages WHERE started_on BETWEEN '2025-01-01' AND '2025-12-31' AND duration_min>=60 GROUP BY 1
