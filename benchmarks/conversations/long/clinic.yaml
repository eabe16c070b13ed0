# This set is model-written and model-labelled; all people and businesses are invented.
- name: clinic-marisol
  db: clinic
  language: en
  turns:
  - day: 0
    user: marisol
    say: morning! first go at this. what sites have we got, with region and number of rooms?
    reply: |-
      ```sql
      SELECT s.nm, s.rgn, s.rooms
      FROM site s
      ```
  - day: 0
    user: marisol
    say: december appointments split by that st column pls
    reply: |-
      ```sql
      SELECT a.st, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2025-12-01' AND '2025-12-31'
      GROUP BY a.st
      ```
  - day: 0
    user: marisol
    say: ok I recognise those. 2 is seen, 5 the owner cancelled, 6 we cancelled, 8 no-show. When I say visit I only ever mean the seen ones. Appointments or bookings means the lot, whatever the status
    reply: 'Understood: a visit is an appointment with st = 2. 5 is cancelled by the owner, 6 cancelled by the clinic and 8 a no-show. Appointments or bookings cover every status.'
  - day: 0
    user: marisol
    say: visits per month for 2025 then
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), COUNT(*) AS visits
      FROM appt a
      WHERE a.st = 2 AND a.dt BETWEEN '2025-01-01' AND '2025-12-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 0
    user: marisol
    say: and total revenue for november
    reply: |-
      ```sql
      SELECT SUM(g.amt) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      WHERE a.dt BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 0
    user: marisol
    say: ha, I wish. Every money column in here is cents and I always want dollars. Also revenue is amt minus disc, and lines with flg V were voided so they never happened. Going by the appointment date is right. try again
    reply: |-
      ```sql
      SELECT ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      WHERE g.flg <> 'V' AND a.dt BETWEEN '2025-11-01' AND '2025-11-30'
      ```
  - day: 2
    user: marisol
    say: how many pets on the books for each sp value
    reply: |-
      ```sql
      SELECT p.sp, COUNT(*) AS n
      FROM pet p
      GROUP BY p.sp
      ```
  - day: 2
    user: marisol
    say: |-
      found the key in the old onboarding doc:

      | sp | animal | group |
      |---|---|---|
      | 1 | dog | core |
      | 2 | cat | core |
      | 3 | rabbit | core |
      | 4 | bird | exotics |
      | 5 | reptile | exotics |
      | 6 | ferret | exotics |
      | 9 | not recorded | neither |
    reply: Thanks. Core animals are dogs (1), cats (2) and rabbits (3). Exotics are birds (4), reptiles (5) and ferrets (6). Code 9 is not recorded and is in neither group.
  - day: 2
    user: marisol
    say: how many dogs have no chip number?
    reply: |-
      ```sql
      SELECT COUNT(*) AS n
      FROM pet p
      WHERE p.sp = 1 AND p.chip IS NULL
      ```
  - day: 2
    user: marisol
    say: give me Q4 surgery visits by site. that's typ S btw. The rest are C consult, V vaccination, D dental, E emergency, R recheck and P palliative, the end-of-life ones
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'S' AND a.dt BETWEEN '2025-10-01' AND '2025-12-31'
      GROUP BY s.nm
      ```
  - day: 8
    user: marisol
    say: top 10 clients by revenue in 2025, show their seg too
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue, c.seg
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND a.dt BETWEEN '2025-01-01' AND '2025-12-31'
      GROUP BY c.id
      ORDER BY 2 DESC, 1 LIMIT 10
      ```
  - day: 8
    user: marisol
    say: oh, that reminds me, seg Z is our own employees' pets. Finance doesn't count them, so keep them out of revenue and anything worked out from revenue from now on. Only that though, they take up a slot like anybody else so they stay in every other figure
    reply: Got it. Clients in seg Z are left out of revenue and figures derived from it, and stay in everything else.
  - day: 8
    user: marisol
    say: Gideon and I are having an argument about the weekend rota. For Q4, per site, how many bookings of 45 minutes or more landed on a Saturday?
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE strftime('%w', a.dt) = '6' AND a.mins >= 45 AND a.dt BETWEEN '2025-10-01' AND '2025-12-31'
      GROUP BY s.nm
      ```
  - day: 8
    user: marisol
    say: total fte at each site?
    reply: |-
      ```sql
      SELECT s.nm, ROUND(SUM(f.fte), 2) AS fte
      FROM staff f
      JOIN site s ON s.id = f.site_id
      GROUP BY s.nm
      ```
  - day: 10
    user: marisol
    say: avg wait by site for december
    reply: |-
      ```sql
      SELECT s.nm, ROUND(AVG(a.wait), 2) AS avg_wait
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.dt BETWEEN '2025-12-01' AND '2025-12-31'
      GROUP BY s.nm
      ```
  - day: 10
    user: marisol
    say: nobody is sitting there an hour and a half lol. 999 is what the desk gets when they forget to check someone in, it's not a real wait, always ignore those. And for future reference a long wait here is anything over twenty minutes
    reply: 'Noted: wait = 999 is a placeholder and is ignored in wait figures. A long wait is a real wait of more than 20 minutes.'
  - day: 10
    user: marisol
    say: bookings by channel last year
    reply: |-
      ```sql
      SELECT a.chan, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2025-01-01' AND '2025-12-31'
      GROUP BY a.chan
      ```
  - day: 15
    user: marisol
    say: 'Out of the ops meeting: Brookmere, Dunwick and Elmstow are going on the watchlist. I''ll be asking about those a fair bit'
    reply: The watchlist is Brookmere, Dunwick and Elmstow.
  - day: 15
    user: marisol
    say: new clients per month in the second half of 2025
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', c.joined), COUNT(*) AS n
      FROM client c
      WHERE c.joined BETWEEN '2025-07-01' AND '2025-12-31'
      GROUP BY strftime('%Y-%m', c.joined)
      ```
  - day: 15
    user: marisol
    say: just the ones whose home site is Foxhollow
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', c.joined), COUNT(*) AS n
      FROM client c
      JOIN site s ON s.id = c.home_site
      WHERE c.joined BETWEEN '2025-07-01' AND '2025-12-31' AND s.nm = 'Foxhollow'
      GROUP BY strftime('%Y-%m', c.joined)
      ```
  - day: 17
    user: marisol
    say: |-
      this is how my predecessor did the no-show rate and the board is used to it, so stick with it:

      ```sql
      SELECT ROUND(100.0 * SUM(st = 8) / COUNT(*), 2)
      FROM appt
      WHERE st IN (2, 8) AND typ <> 'E'
      ```
    reply: Will do. The no-show rate is no-shows as a percentage of seen plus no-show appointments, with emergencies left out.
  - day: 17
    user: marisol
    say: price list please, name and price, dearest first
    reply: |-
      ```sql
      SELECT i.nm, i.price / 100.0 AS price
      FROM item i
      ORDER BY 2 DESC
      ```
  - day: 17
    user: marisol
    say: which hours of the day had most bookings in december? top 3
    reply: |-
      ```sql
      SELECT a.hr, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2025-12-01' AND '2025-12-31'
      GROUP BY a.hr
      ORDER BY 2 DESC, 1 LIMIT 3
      ```
  - day: 22
    user: marisol
    say: 'marketing keep saying ''regulars'' so we pinned it down: a client with at least six visits, all their pets added together, over the last twelve full calendar months'
    reply: A regular is a client with 6 or more visits across all their pets in the 12 full calendar months before the current one.
  - day: 22
    user: marisol
    say: how many clients have three or more pets
    reply: |-
      ```sql
      SELECT COUNT(*) AS n
      FROM (SELECT client_id FROM pet GROUP BY client_id HAVING COUNT(*) >= 3)
      ```
  - day: 24
    user: marisol
    say: what did each region earn in december? region and amount
    type: paraphrase, several memories
    gold: |-
      SELECT s.rgn, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2025-12-01' AND '2025-12-31'
      GROUP BY s.rgn
    wrong: |-
      SELECT s.rgn, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND a.dt BETWEEN '2025-12-01' AND '2025-12-31'
      GROUP BY s.rgn
  - day: 28
    user: marisol
    say: 'I need to send Priyanka the same thing every week, call it the Monday sheet. One row per site: site name, visits, revenue, for the Monday-to-Sunday week just finished. Do today''s'
    reply: |-
      ```sql
      WITH v AS (
        SELECT a.site_id, COUNT(*) AS visits
        FROM appt a
        WHERE a.st = 2 AND a.dt BETWEEN '2026-01-26' AND '2026-02-01'
        GROUP BY a.site_id
      ),
      r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-01-26' AND '2026-02-01'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(v.visits, 0) AS visits, COALESCE(r.revenue, 0) AS revenue
      FROM site s
      LEFT JOIN v ON v.site_id = s.id
      LEFT JOIN r ON r.site_id = s.id
      ```
  - day: 28
    user: marisol
    say: how many appts did we cancel ourselves in jan, by site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 6 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
      ```
  - day: 28
    user: marisol
    say: and owner cancellations?
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 5 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
      ```
  - day: 31
    user: marisol
    say: january revenue by item category
    reply: |-
      ```sql
      SELECT i.cat, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY i.cat
      ```
  - day: 31
    user: marisol
    say: number of visits in january for each site, name and count
    type: 'not applied: rule for another measure'
    gold: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31' AND c.seg <> 'Z'
      GROUP BY s.nm
  - day: 36
    user: marisol
    say: average sat score per staff member, January
    reply: |-
      ```sql
      SELECT f.nm, ROUND(AVG(a.sat), 2) AS avg_sat
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY f.nm
      ```
  - day: 36
    user: marisol
    say: ugh, I forwarded that and Sunniva was really upset. 0 means they never answered the survey, it's 1 to 5. And it's not fair to score anyone on palliative appointments, those owners are grieving. Neither belongs in a satisfaction figure, ever
    reply: Sorry about that. Satisfaction figures will leave out sat = 0 (no answer) and palliative appointments (typ P).
  - day: 36
    user: marisol
    say: who did the most dental visits last year? top 5
    reply: |-
      ```sql
      SELECT f.nm, COUNT(*) AS visits
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND a.typ = 'D' AND a.dt BETWEEN '2025-01-01' AND '2025-12-31'
      GROUP BY f.nm
      ORDER BY 2 DESC, 1 LIMIT 5
      ```
  - day: 38
    user: marisol
    say: web bookings for cats in january, count per site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN site s ON s.id = a.site_id
      WHERE a.chan = 'web' AND p.sp = 2 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
      ```
  - day: 38
    user: marisol
    say: unrelated, when did Elmstow open?
    reply: |-
      ```sql
      SELECT s.opened
      FROM site s
      WHERE s.nm = 'Elmstow'
      ```
  - day: 38
    user: marisol
    say: ok back to the first one, same again but for dogs
    type: same sitting reference
    gold: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN site s ON s.id = a.site_id
      WHERE a.chan = 'web' AND p.sp = 1 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN site s ON s.id = a.site_id
      WHERE p.sp = 1 AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
  - day: 44
    user: marisol
    say: Heads up before I start pulling lists for campaigns. mk = 1 means they opted OUT (yes, backwards), and none@clinic.invalid is the dummy address reception types in. Any list of people we're going to email has to skip both. Counts and analysis aren't affected
    reply: Understood. Lists for emailing skip clients with mk = 1 or the address none@clinic.invalid. Counts and analysis still include them.
  - day: 44
    user: marisol
    say: names and emails for a welcome message, everyone who joined in January
    reply: |-
      ```sql
      SELECT c.nm, c.email
      FROM client c
      WHERE c.mk = 0 AND c.email <> 'none@clinic.invalid' AND c.joined BETWEEN '2026-01-01' AND '2026-01-31'
      ```
  - day: 44
    user: marisol
    say: most common pet names, top five. it's for the newsletter
    reply: |-
      ```sql
      SELECT p.nm, COUNT(*) AS n
      FROM pet p
      GROUP BY p.nm
      ORDER BY 2 DESC, 1 LIMIT 5
      ```
  - day: 50
    user: marisol
    say: avg booked minutes by appointment type, this year up to yesterday
    reply: |-
      ```sql
      SELECT a.typ, ROUND(AVG(a.mins), 2) AS avg_mins
      FROM appt a
      WHERE a.dt BETWEEN '2026-01-01' AND '2026-02-23'
      GROUP BY a.typ
      ```
  - day: 50
    user: marisol
    say: how bad was January for people just not turning up, at the sites ops is keeping an eye on? site name and the rate
    type: paraphrase, several memories
    gold: |-
      SELECT s.nm, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st IN (2, 8) AND a.typ <> 'E' AND s.nm IN ('Brookmere', 'Dunwick', 'Elmstow') AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE s.nm IN ('Brookmere', 'Dunwick', 'Elmstow') AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
  - day: 57
    user: marisol
    say: The check-in kiosk clock at Cinder Hill turns out to have been off for ages. Leave that site out of any wait time figure I ask for up to and including April 30, whatever period it covers. IT will have corrected the history by then so from May 1 it's all back in
    reply: Until 30 April inclusive I'll leave Cinder Hill out of wait time figures for any period. From 1 May it is included again, history too.
  - day: 57
    user: marisol
    say: feb emergency visits by site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'E' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28'
      GROUP BY s.nm
      ```
  - day: 57
    user: marisol
    say: only the ones from 5pm on
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'E' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28' AND a.hr >= 17
      GROUP BY s.nm
      ```
  - day: 59
    user: marisol
    say: got the Pellam Pharma rep coming in tomorrow, they only supply our North region. units of each cat M item we dispensed up there in Jan and Feb together
    reply: |-
      ```sql
      SELECT i.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND i.cat = 'M' AND a.dt BETWEEN '2026-01-01' AND '2026-02-28' AND s.rgn = 'North'
      GROUP BY i.nm
      ```
  - day: 59
    user: marisol
    say: what do we pay per unit for each of those?
    reply: |-
      ```sql
      SELECT i.nm, i.cost / 100.0 AS unit_cost
      FROM item i
      WHERE i.cat = 'M'
      ```
  - day: 64
    user: marisol
    say: Dunwick's turned it around, take it off the watchlist. Foxhollow goes on
    reply: Done. The watchlist is now Brookmere, Elmstow and Foxhollow.
  - day: 64
    user: marisol
    say: february vaccination visits per site, leave out app bookings for this one, I'm checking something
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'V' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28' AND a.chan <> 'app'
      GROUP BY s.nm
      ```
  - day: 64
    user: marisol
    say: how many voided lines in feb per site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg = 'V' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28'
      GROUP BY s.nm
      ```
  - day: 66
    user: marisol
    say: vaccination visits per site for january please, name and count
    type: 'not applied: earlier one-off filter'
    gold: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'V' AND a.dt BETWEEN '2026-01-01' AND '2026-01-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.typ = 'V' AND a.dt BETWEEN '2026-01-01' AND '2026-01-31' AND a.chan <> 'app'
      GROUP BY s.nm
  - day: 66
    user: marisol
    say: which ten pets had the most visits last year? id, name, count
    reply: |-
      ```sql
      SELECT p.id, p.nm, COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      WHERE a.st = 2 AND a.dt BETWEEN '2025-01-01' AND '2025-12-31'
      GROUP BY p.id
      ORDER BY 3 DESC, 1 LIMIT 10
      ```
  - day: 72
    user: marisol
    say: staff list with their base site and fte
    reply: |-
      ```sql
      SELECT f.nm, s.nm AS site, f.fte
      FROM staff f
      JOIN site s ON s.id = f.site_id
      ```
  - day: 72
    user: marisol
    say: nothing in there shows it but Hollis Crane, Zofia Quill and Bram Tolley aren't ours, they're locums from the agency
    reply: 'Noted: the locums are Hollis Crane, Zofia Quill and Bram Tolley.'
  - day: 72
    user: marisol
    say: bookings per day last week
    reply: |-
      ```sql
      SELECT a.dt, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2026-03-09' AND '2026-03-15'
      GROUP BY a.dt
      ```
  - day: 79
    user: marisol
    say: 'new tier from marketing: a gold client is a regular who also brought in two thousand dollars or more of revenue over those same twelve months'
    reply: A gold client is a regular whose revenue over the same 12 full calendar months is at least $2,000.
  - day: 79
    user: marisol
    say: clients per seg
    reply: |-
      ```sql
      SELECT c.seg, COUNT(*) AS n
      FROM client c
      GROUP BY c.seg
      ```
  - day: 79
    user: marisol
    say: how much did we give away in discounts in feb, all clients
    reply: |-
      ```sql
      SELECT ROUND(SUM(g.disc) / 100.0, 2) AS discounts
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      WHERE g.flg <> 'V' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28'
      ```
  - day: 81
    user: marisol
    say: how long were people sat in reception on average in February? one number for the chain
    type: temporary rule, in force
    gold: |-
      SELECT ROUND(AVG(a.wait), 2) AS avg_wait
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait <> 999 AND s.nm <> 'Cinder Hill' AND a.dt BETWEEN '2026-02-01' AND '2026-02-28'
    wrong: |-
      SELECT ROUND(AVG(a.wait), 2) AS avg_wait
      FROM appt a
      WHERE a.st = 2 AND a.wait <> 999 AND a.dt BETWEEN '2026-02-01' AND '2026-02-28'
  - day: 87
    user: marisol
    say: Q1 revenue by month
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 87
    user: marisol
    say: same months last year?
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2025-01-01' AND '2025-03-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 87
    user: marisol
    say: march long waits, count per site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait > 20 AND a.wait <> 999 AND s.nm <> 'Cinder Hill' AND a.dt BETWEEN '2026-03-01' AND '2026-03-31'
      GROUP BY s.nm
      ```
  - day: 87
    user: marisol
    say: now total booked minutes per site for march, across all bookings. site name and minutes
    type: 'not applied: rule for another measure'
    gold: |-
      SELECT s.nm, SUM(a.mins) AS mins
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.dt BETWEEN '2026-03-01' AND '2026-03-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, SUM(a.mins) AS mins
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.dt BETWEEN '2026-03-01' AND '2026-03-31' AND s.nm <> 'Cinder Hill'
      GROUP BY s.nm
  - day: 93
    user: marisol
    say: Clinical board has decided rabbits move over to exotics, but not until June 1st. From that day count them as exotics in whatever I ask, old periods too. Until then nothing changes
    reply: Understood. Rabbits stay core through 31 May. From 1 June they count as exotics, for any period you ask about.
  - day: 93
    user: marisol
    say: x-rays done per site in Q1
    reply: |-
      ```sql
      SELECT s.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND i.nm = 'X-ray' AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
      ```
  - day: 93
    user: marisol
    say: blood panels too
    reply: |-
      ```sql
      SELECT s.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND i.nm = 'Blood panel' AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
      ```
  - day: 95
    user: marisol
    say: how happy were owners with each site in Q1? name and average score
    type: paraphrase, complaint with lasting reason
    gold: |-
      SELECT s.nm, ROUND(AVG(a.sat), 2) AS avg_sat
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.sat > 0 AND a.typ <> 'P' AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, ROUND(AVG(a.sat), 2) AS avg_sat
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.sat > 0 AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
  - day: 101
    user: marisol
    say: Priyanka wants the no-show rate on the Monday sheet as well, stick it on the end from now on
    reply: The Monday sheet now has site name, visits, revenue and no-show rate, for the week just finished.
  - day: 101
    user: marisol
    say: how many different pets had a visit in march
    reply: |-
      ```sql
      SELECT COUNT(DISTINCT a.pet_id) AS pets
      FROM appt a
      WHERE a.st = 2 AND a.dt BETWEEN '2026-03-01' AND '2026-03-31'
      ```
  - day: 101
    user: marisol
    say: and how many visits that month were somewhere other than the client's home site
    reply: |-
      ```sql
      SELECT COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-03-01' AND '2026-03-31' AND a.site_id <> c.home_site
      ```
  - day: 106
    user: marisol
    say: rooms per region, added up
    reply: |-
      ```sql
      SELECT s.rgn, SUM(s.rooms) AS rooms
      FROM site s
      GROUP BY s.rgn
      ```
  - day: 108
    user: marisol
    say: app bookings by month since october, full months only
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), COUNT(*) AS n
      FROM appt a
      WHERE a.chan = 'app' AND a.dt BETWEEN '2025-10-01' AND '2026-03-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 108
    user: marisol
    say: exotics visits in Q1, by site. just name and count
    type: future change, before start
    gold: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND p.sp IN (4, 5, 6) AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND p.sp IN (3, 4, 5, 6) AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
  - day: 112
    user: marisol
    say: monday sheet pls
    type: amended report
    gold: |-
      WITH v AS (
        SELECT a.site_id, COUNT(*) AS visits
        FROM appt a
        WHERE a.st = 2 AND a.dt BETWEEN '2026-04-20' AND '2026-04-26'
        GROUP BY a.site_id
      ),
      r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-04-20' AND '2026-04-26'
        GROUP BY a.site_id
      ),
      n AS (
        SELECT a.site_id, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
        FROM appt a
        WHERE a.st IN (2, 8) AND a.typ <> 'E' AND a.dt BETWEEN '2026-04-20' AND '2026-04-26'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(v.visits, 0) AS visits, COALESCE(r.revenue, 0) AS revenue, n.no_show_pct
      FROM site s
      LEFT JOIN v ON v.site_id = s.id
      LEFT JOIN r ON r.site_id = s.id
      LEFT JOIN n ON n.site_id = s.id
    wrong: |-
      WITH v AS (
        SELECT a.site_id, COUNT(*) AS visits
        FROM appt a
        WHERE a.st = 2 AND a.dt BETWEEN '2026-04-20' AND '2026-04-26'
        GROUP BY a.site_id
      ),
      r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-04-20' AND '2026-04-26'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(v.visits, 0) AS visits, COALESCE(r.revenue, 0) AS revenue
      FROM site s
      LEFT JOIN v ON v.site_id = s.id
      LEFT JOIN r ON r.site_id = s.id
  - day: 113
    user: marisol
    say: how many regulars have we got right now
    reply: |-
      ```sql
      WITH regulars AS (
        SELECT p.client_id
        FROM appt a
        JOIN pet p ON p.id = a.pet_id
        WHERE a.st = 2 AND a.dt BETWEEN '2025-04-01' AND '2026-03-31'
        GROUP BY p.client_id
        HAVING COUNT(*) >= 6
      )
      SELECT COUNT(*) AS n FROM regulars
      ```
  - day: 113
    user: marisol
    say: that's way too many for the voucher budget. put the bar up by two, and keep it there
    reply: Done, the number of visits needed to be a regular is two higher from now on.
  - day: 113
    user: marisol
    say: male/female split of our cats
    reply: |-
      ```sql
      SELECT p.sex, COUNT(*) AS n
      FROM pet p
      WHERE p.sp = 2
      GROUP BY p.sex
      ```
  - day: 121
    user: marisol
    say: april surgery visits per staff member
    reply: |-
      ```sql
      SELECT f.nm, COUNT(*) AS visits
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND a.typ = 'S' AND a.dt BETWEEN '2026-04-01' AND '2026-04-30'
      GROUP BY f.nm
      ```
  - day: 121
    user: marisol
    say: average wait per region for april, region and minutes
    type: 'not applied: expired rule'
    gold: |-
      SELECT s.rgn, ROUND(AVG(a.wait), 2) AS avg_wait
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait <> 999 AND a.dt BETWEEN '2026-04-01' AND '2026-04-30'
      GROUP BY s.rgn
    wrong: |-
      SELECT s.rgn, ROUND(AVG(a.wait), 2) AS avg_wait
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait <> 999 AND s.nm <> 'Cinder Hill' AND a.dt BETWEEN '2026-04-01' AND '2026-04-30'
      GROUP BY s.rgn
  - day: 123
    user: marisol
    say: 'Our insurance broker wants to see the bigger claims. Payments with mth I of more than $250, paid in Q1: per site, how many and the total'
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n, ROUND(SUM(y.amt) / 100.0, 2) AS total
      FROM pay y
      JOIN appt a ON a.id = y.appt_id
      JOIN site s ON s.id = a.site_id
      WHERE y.mth = 'I' AND y.dt BETWEEN '2026-01-01' AND '2026-03-31' AND y.amt > 25000
      GROUP BY s.nm
      ```
  - day: 123
    user: marisol
    say: how many days does a mth I payment take to land after the appointment, on average? all of them paid in Q1
    reply: |-
      ```sql
      SELECT ROUND(AVG(julianday(y.dt) - julianday(a.dt)), 2) AS days
      FROM pay y
      JOIN appt a ON a.id = y.appt_id
      WHERE y.mth = 'I' AND y.dt BETWEEN '2026-01-01' AND '2026-03-31'
      ```
  - day: 128
    user: marisol
    say: five oldest pets we have, name and dob
    reply: |-
      ```sql
      SELECT p.nm, p.dob
      FROM pet p
      ORDER BY p.dob LIMIT 5
      ```
  - day: 128
    user: marisol
    say: 126 years old, good for them. 1900-01-01 just means we don't know the birthday, so those can't go in anything to do with age. While we're on it, a senior is a dog aged eight or more or a cat aged eleven or more, on the day I ask. We don't use it for other animals
    reply: Noted. A dob of 1900-01-01 is unknown and left out of anything age-related. Seniors are dogs aged 8+ and cats aged 11+ on the day you ask.
  - day: 128
    user: marisol
    say: ferrets by the owner's home site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM pet p
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = c.home_site
      WHERE p.sp = 6
      GROUP BY s.nm
      ```
  - day: 130
    user: marisol
    say: Gideon's started up about the rota again. can you rerun what I pulled to settle it back in January, but for Q1 this year? site and count
    type: return to an old analysis
    gold: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE strftime('%w', a.dt) = '6' AND a.mins >= 45 AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE strftime('%w', a.dt) IN ('0', '6') AND a.dt BETWEEN '2026-01-01' AND '2026-03-31'
      GROUP BY s.nm
  - day: 135
    user: marisol
    say: april margin by site please. margin for us is revenue less qty times the item's cost on those same lines, as dollars, not a percentage
    reply: |-
      ```sql
      SELECT s.nm, ROUND(SUM(g.amt - g.disc - g.qty * i.cost) / 100.0, 2) AS margin
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-04-01' AND '2026-04-30'
      GROUP BY s.nm
      ```
  - day: 135
    user: marisol
    say: which items sell for more than two and a half times what they cost us
    reply: |-
      ```sql
      SELECT i.nm
      FROM item i
      WHERE i.price > 2.5 * i.cost
      ```
  - day: 135
    user: marisol
    say: and the three cheapest things we sell?
    reply: |-
      ```sql
      SELECT i.nm, i.price / 100.0 AS price
      FROM item i
      ORDER BY 2 LIMIT 3
      ```
  - day: 137
    user: marisol
    say: count of regulars by home site, name and number
    type: relative change
    gold: |-
      WITH regulars AS (
        SELECT p.client_id
        FROM appt a
        JOIN pet p ON p.id = a.pet_id
        WHERE a.st = 2 AND a.dt BETWEEN '2025-05-01' AND '2026-04-30'
        GROUP BY p.client_id
        HAVING COUNT(*) >= 8
      )
      SELECT s.nm, COUNT(*) AS n
      FROM client c
      JOIN site s ON s.id = c.home_site
      WHERE c.id IN (SELECT client_id FROM regulars)
      GROUP BY s.nm
    wrong: |-
      WITH regulars AS (
        SELECT p.client_id
        FROM appt a
        JOIN pet p ON p.id = a.pet_id
        WHERE a.st = 2 AND a.dt BETWEEN '2025-05-01' AND '2026-04-30'
        GROUP BY p.client_id
        HAVING COUNT(*) >= 6
      )
      SELECT s.nm, COUNT(*) AS n
      FROM client c
      JOIN site s ON s.id = c.home_site
      WHERE c.id IN (SELECT client_id FROM regulars)
      GROUP BY s.nm
  - day: 141
    user: marisol
    say: we're getting stricter on waiting, knock five minutes off the long wait cutoff
    reply: Done. A long wait is now more than 15 minutes.
  - day: 141
    user: marisol
    say: so how many long ones last week
    reply: |-
      ```sql
      SELECT COUNT(*) AS n
      FROM appt a
      WHERE a.st = 2 AND a.wait > 15 AND a.wait <> 999 AND a.dt BETWEEN '2026-05-18' AND '2026-05-24'
      ```
  - day: 141
    user: marisol
    say: recheck bookings in april by channel
    reply: |-
      ```sql
      SELECT a.chan, COUNT(*) AS n
      FROM appt a
      WHERE a.typ = 'R' AND a.dt BETWEEN '2026-04-01' AND '2026-04-30'
      GROUP BY a.chan
      ```
  - day: 149
    user: marisol
    say: may visits per room for each site
    reply: |-
      ```sql
      SELECT s.nm, ROUND(1.0 * COUNT(*) / s.rooms, 2) AS visits_per_room
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY s.nm
      ```
  - day: 149
    user: marisol
    say: what was our exotics revenue in may? single figure
    type: future change, after start
    gold: |-
      SELECT ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND p.sp IN (3, 4, 5, 6) AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
    wrong: |-
      SELECT ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND p.sp IN (4, 5, 6) AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
  - day: 151
    user: marisol
    say: owner cancellations in May at the South sites, by appointment type
    reply: |-
      ```sql
      SELECT a.typ, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 5 AND s.rgn = 'South' AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY a.typ
      ```
  - day: 151
    user: marisol
    say: quick one, how many clients joined in may
    reply: |-
      ```sql
      SELECT COUNT(*) AS n
      FROM client c
      WHERE c.joined BETWEEN '2026-05-01' AND '2026-05-31'
      ```
  - day: 151
    user: marisol
    say: and who's on less than 0.7 fte
    reply: |-
      ```sql
      SELECT f.nm, f.fte
      FROM staff f
      WHERE f.fte < 0.7
      ```
  - day: 151
    user: marisol
    say: that cancellations thing from a few minutes ago, split it by channel instead. channel and count
    type: same sitting reference
    gold: |-
      SELECT a.chan, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 5 AND s.rgn = 'South' AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY a.chan
    wrong: |-
      SELECT a.chan, COUNT(*) AS n
      FROM appt a
      WHERE a.st IN (5, 6) AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY a.chan
  - day: 156
    user: marisol
    say: don't think I ever said, our financial year starts on 1 March. If I say FY or financial year that's the one. Plain 'this year' and Q1, Q2 etc are still calendar
    reply: 'Got it: the financial year runs from 1 March to the end of February. Years and quarters are otherwise calendar.'
  - day: 156
    user: marisol
    say: 'email list for a reptile care evening: name and address for anyone who owns one'
    reply: |-
      ```sql
      SELECT DISTINCT c.nm, c.email
      FROM pet p
      JOIN client c ON c.id = p.client_id
      WHERE p.sp = 5 AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
      ```
  - day: 158
    user: marisol
    say: of the clients who joined before June, how many own at least one bird? just the number
    type: 'not applied: rule for another purpose'
    gold: |-
      SELECT COUNT(DISTINCT c.id) AS n
      FROM pet p
      JOIN client c ON c.id = p.client_id
      WHERE c.joined < '2026-06-01' AND p.sp = 4
    wrong: |-
      SELECT COUNT(DISTINCT c.id) AS n
      FROM pet p
      JOIN client c ON c.id = p.client_id
      WHERE c.joined < '2026-06-01' AND p.sp = 4 AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
  - day: 163
    user: marisol
    say: the site managers have revolted over that cutoff change from the end of May. Scrap it, back to what it was
    reply: Undone. The long wait cutoff is back to its earlier value.
  - day: 163
    user: marisol
    say: may payments by mth, count and total
    reply: |-
      ```sql
      SELECT y.mth, COUNT(*) AS n, ROUND(SUM(y.amt) / 100.0, 2) AS total
      FROM pay y
      WHERE y.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY y.mth
      ```
  - day: 163
    user: marisol
    say: careful with W, that's a write-off, no money arrives. C card, K cash and I insurer are the real ones. So 'collections' is just those three, by the date paid
    reply: Understood. Collections are payments with mth C, K or I, by payment date. W is a write-off and is left out.
  - day: 169
    user: marisol
    say: busiest five days in may by bookings before 10am
    reply: |-
      ```sql
      SELECT a.dt, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2026-05-01' AND '2026-05-31' AND a.hr < 10
      GROUP BY a.dt
      ORDER BY 2 DESC, 1 LIMIT 5
      ```
  - day: 172
    user: marisol
    say: Alder Park bookings by hour for last week
    reply: |-
      ```sql
      SELECT a.hr, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE s.nm = 'Alder Park' AND a.dt BETWEEN '2026-06-15' AND '2026-06-21'
      GROUP BY a.hr
      ```
  - day: 172
    user: marisol
    say: Dunwick?
    reply: |-
      ```sql
      SELECT a.hr, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE s.nm = 'Dunwick' AND a.dt BETWEEN '2026-06-15' AND '2026-06-21'
      GROUP BY a.hr
      ```
  - day: 172
    user: marisol
    say: what did each of the temp vets bring in during May? name and amount
    type: paraphrase, several memories
    gold: |-
      SELECT f.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN staff f ON f.id = a.staff_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND f.nm IN ('Hollis Crane', 'Zofia Quill', 'Bram Tolley') AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY f.nm
    wrong: |-
      SELECT f.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN staff f ON f.id = a.staff_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND f.fte < 1 AND a.dt BETWEEN '2026-05-01' AND '2026-05-31'
      GROUP BY f.nm
  - day: 179
    user: marisol
    say: nice news, Zofia signed a permanent contract so she's off the locum list. Ines Farrow has gone the other way and is through the agency now. Just use the current list whatever dates I ask about
    reply: 'Updated: Zofia Quill is no longer a locum and Ines Farrow is one. I''ll use the current list for all periods.'
  - day: 179
    user: marisol
    say: Q2 visits by appointment type
    reply: |-
      ```sql
      SELECT a.typ, COUNT(*) AS visits
      FROM appt a
      WHERE a.st = 2 AND a.dt BETWEEN '2026-04-01' AND '2026-06-30'
      GROUP BY a.typ
      ```
  - day: 179
    user: marisol
    say: only Brookmere
    reply: |-
      ```sql
      SELECT a.typ, COUNT(*) AS visits
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-04-01' AND '2026-06-30' AND s.nm = 'Brookmere'
      GROUP BY a.typ
      ```
  - day: 184
    user: marisol
    say: we're emailing the gold clients an invite to the summer open day. names and email addresses please
    type: definition on definition, several memories
    gold: |-
      WITH regulars AS (
        SELECT p.client_id
        FROM appt a
        JOIN pet p ON p.id = a.pet_id
        WHERE a.st = 2 AND a.dt BETWEEN '2025-07-01' AND '2026-06-30'
        GROUP BY p.client_id
        HAVING COUNT(*) >= 8
      ),
      spenders AS (
        SELECT p.client_id
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2025-07-01' AND '2026-06-30'
        GROUP BY p.client_id
        HAVING SUM(g.amt - g.disc) >= 200000
      )
      SELECT c.nm, c.email
      FROM client c
      WHERE c.id IN (SELECT client_id FROM regulars) AND c.id IN (SELECT client_id FROM spenders) AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
    wrong: |-
      WITH regulars AS (
        SELECT p.client_id
        FROM appt a
        JOIN pet p ON p.id = a.pet_id
        WHERE a.st = 2 AND a.dt BETWEEN '2025-07-01' AND '2026-06-30'
        GROUP BY p.client_id
        HAVING COUNT(*) >= 6
      ),
      spenders AS (
        SELECT p.client_id
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2025-07-01' AND '2026-06-30'
        GROUP BY p.client_id
        HAVING SUM(g.amt - g.disc) >= 200000
      )
      SELECT c.nm, c.email
      FROM client c
      WHERE c.id IN (SELECT client_id FROM regulars) AND c.id IN (SELECT client_id FROM spenders) AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
  - day: 184
    user: marisol
    say: how many pets still have no chip, by species code
    reply: |-
      ```sql
      SELECT p.sp, COUNT(*) AS n
      FROM pet p
      WHERE p.chip IS NULL
      GROUP BY p.sp
      ```
  - day: 191
    user: marisol
    say: The cost prices on food (item cat F) are a mess while we switch supplier. Drop food from any margin number I ask for through the end of August, after that include it as normal. Revenue's fine as is
    reply: Through 31 August I'll leave category F out of margin figures. From 1 September it is included again. Revenue is unaffected.
  - day: 191
    user: marisol
    say: units of each food item sold in june
    reply: |-
      ```sql
      SELECT i.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      WHERE g.flg <> 'V' AND i.cat = 'F' AND a.dt BETWEEN '2026-06-01' AND '2026-06-30'
      GROUP BY i.nm
      ```
  - day: 193
    user: marisol
    say: how many times in June did we keep someone waiting too long, per site? name and count
    type: undo
    gold: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait > 20 AND a.wait <> 999 AND a.dt BETWEEN '2026-06-01' AND '2026-06-30'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.st = 2 AND a.wait > 15 AND a.wait <> 999 AND a.dt BETWEEN '2026-06-01' AND '2026-06-30'
      GROUP BY s.nm
  - day: 193
    user: marisol
    say: clients with 3+ no-shows in the first half of the year, name and how many
    reply: |-
      ```sql
      SELECT c.nm, COUNT(*) AS n
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      WHERE a.st = 8 AND a.dt BETWEEN '2026-01-01' AND '2026-06-30'
      GROUP BY c.nm
      HAVING COUNT(*) >= 3
      ```
  - day: 199
    user: marisol
    say: the drug rep is back next week. need the same quantities I got ready for their visit in the spring, this time May and June together. item name and units
    type: return to an old analysis
    gold: |-
      SELECT i.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND i.cat = 'M' AND a.dt BETWEEN '2026-05-01' AND '2026-06-30' AND s.rgn = 'North'
      GROUP BY i.nm
    wrong: |-
      SELECT i.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      WHERE g.flg <> 'V' AND i.cat = 'M' AND a.dt BETWEEN '2026-05-01' AND '2026-06-30'
      GROUP BY i.nm
  - day: 199
    user: marisol
    say: flea and tick units by month this year through june, whole chain
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      WHERE g.flg <> 'V' AND i.nm = 'Flea and tick' AND a.dt BETWEEN '2026-01-01' AND '2026-06-30'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 205
    user: marisol
    say: Priyanka's slimming down her reading. Starting in September the Monday sheet should only have whichever sites are on the watchlist at the time, and lose the visits column. Keep it as is till then
    reply: From 1 September the Monday sheet will cover only the current watchlist sites and drop the visits column. It is unchanged until then.
  - day: 205
    user: marisol
    say: how many surgeries were booked for 70 minutes or more in Q2
    reply: |-
      ```sql
      SELECT COUNT(*) AS n
      FROM appt a
      WHERE a.typ = 'S' AND a.mins >= 70 AND a.dt BETWEEN '2026-04-01' AND '2026-06-30'
      ```
  - day: 207
    user: marisol
    say: urinalysis numbers per site for Q2, the lab's asking
    reply: |-
      ```sql
      SELECT s.nm, SUM(g.qty) AS units
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND i.nm = 'Urinalysis' AND a.dt BETWEEN '2026-04-01' AND '2026-06-30'
      GROUP BY s.nm
      ```
  - day: 211
    user: marisol
    say: july new clients by home site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM client c
      JOIN site s ON s.id = c.home_site
      WHERE c.joined BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY s.nm
      ```
  - day: 211
    user: marisol
    say: visits handled by each locum this financial year, up to the end of July. name and count
    type: edited list, several memories
    gold: |-
      SELECT f.nm, COUNT(*) AS visits
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND f.nm IN ('Hollis Crane', 'Bram Tolley', 'Ines Farrow') AND a.dt BETWEEN '2026-03-01' AND '2026-07-31'
      GROUP BY f.nm
    wrong: |-
      SELECT f.nm, COUNT(*) AS visits
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND f.nm IN ('Hollis Crane', 'Zofia Quill', 'Bram Tolley') AND a.dt BETWEEN '2026-03-01' AND '2026-07-31'
      GROUP BY f.nm
  - day: 214
    user: marisol
    say: july satisfaction by booking channel
    reply: |-
      ```sql
      SELECT a.chan, ROUND(AVG(a.sat), 2) AS avg_sat
      FROM appt a
      WHERE a.sat > 0 AND a.typ <> 'P' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY a.chan
      ```
  - day: 214
    user: marisol
    say: and the average booked length of a July visit, by channel? channel and minutes
    type: 'not applied: rule for another measure'
    gold: |-
      SELECT a.chan, ROUND(AVG(a.mins), 2) AS avg_mins
      FROM appt a
      WHERE a.st = 2 AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY a.chan
    wrong: |-
      SELECT a.chan, ROUND(AVG(a.mins), 2) AS avg_mins
      FROM appt a
      WHERE a.st = 2 AND a.dt BETWEEN '2026-07-01' AND '2026-07-31' AND a.sat > 0 AND a.typ <> 'P'
      GROUP BY a.chan
  - day: 219
    user: marisol
    say: july revenue per site, but seg P clients only, someone in marketing is curious
    reply: |-
      ```sql
      SELECT s.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg = 'P' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY s.nm
      ```
  - day: 219
    user: marisol
    say: five biggest single payments by card in july, appointment id and amount
    reply: |-
      ```sql
      SELECT y.appt_id, y.amt / 100.0 AS amount
      FROM pay y
      WHERE y.mth = 'C' AND y.dt BETWEEN '2026-07-01' AND '2026-07-31'
      ORDER BY 2 DESC, 1 LIMIT 5
      ```
  - day: 224
    user: marisol
    say: can I have Priyanka's weekly thing
    type: amended report, before start
    gold: |-
      WITH v AS (
        SELECT a.site_id, COUNT(*) AS visits
        FROM appt a
        WHERE a.st = 2 AND a.dt BETWEEN '2026-08-10' AND '2026-08-16'
        GROUP BY a.site_id
      ),
      r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-08-10' AND '2026-08-16'
        GROUP BY a.site_id
      ),
      n AS (
        SELECT a.site_id, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
        FROM appt a
        WHERE a.st IN (2, 8) AND a.typ <> 'E' AND a.dt BETWEEN '2026-08-10' AND '2026-08-16'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(v.visits, 0) AS visits, COALESCE(r.revenue, 0) AS revenue, n.no_show_pct
      FROM site s
      LEFT JOIN v ON v.site_id = s.id
      LEFT JOIN r ON r.site_id = s.id
      LEFT JOIN n ON n.site_id = s.id
    wrong: |-
      WITH r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-08-10' AND '2026-08-16'
        GROUP BY a.site_id
      ),
      n AS (
        SELECT a.site_id, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
        FROM appt a
        WHERE a.st IN (2, 8) AND a.typ <> 'E' AND a.dt BETWEEN '2026-08-10' AND '2026-08-16'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(r.revenue, 0) AS revenue, n.no_show_pct
      FROM site s
      LEFT JOIN r ON r.site_id = s.id
      LEFT JOIN n ON n.site_id = s.id
      WHERE s.nm IN ('Brookmere', 'Elmstow', 'Foxhollow')
  - day: 226
    user: marisol
    say: 'watchlist shuffle: the one we took off in March is back on, sadly. Brookmere comes off'
    reply: 'Updated: Dunwick is back on the watchlist and Brookmere is off it.'
  - day: 226
    user: marisol
    say: sunday bookings per site in july
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE strftime('%w', a.dt) = '0' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY s.nm
      ```
  - day: 226
    user: marisol
    say: how many of those were consults
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE strftime('%w', a.dt) = '0' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31' AND a.typ = 'C'
      GROUP BY s.nm
      ```
  - day: 228
    user: marisol
    say: someone's found a stray with chip CH703700, is it one of ours? pet and owner name
    reply: |-
      ```sql
      SELECT p.nm AS pet, c.nm AS owner
      FROM pet p
      JOIN client c ON c.id = p.client_id
      WHERE p.chip = 'CH703700'
      ```
  - day: 233
    user: marisol
    say: July margin by region, region and amount
    type: temporary rule, in force
    gold: |-
      SELECT s.rgn, ROUND(SUM(g.amt - g.disc - g.qty * i.cost) / 100.0, 2) AS margin
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND i.cat <> 'F' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY s.rgn
    wrong: |-
      SELECT s.rgn, ROUND(SUM(g.amt - g.disc - g.qty * i.cost) / 100.0, 2) AS margin
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-07-01' AND '2026-07-31'
      GROUP BY s.rgn
  - day: 233
    user: marisol
    say: what did Yara Thorne have booked last week? date, hour, type
    reply: |-
      ```sql
      SELECT a.dt, a.hr, a.typ
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE f.nm = 'Yara Thorne' AND a.dt BETWEEN '2026-08-17' AND '2026-08-23'
      ORDER BY 1, 2
      ```
  - day: 240
    user: marisol
    say: august bookings by status
    reply: |-
      ```sql
      SELECT a.st, COUNT(*) AS n
      FROM appt a
      WHERE a.dt BETWEEN '2026-08-01' AND '2026-08-31'
      GROUP BY a.st
      ```
  - day: 240
    user: marisol
    say: how much money actually came in the door in August? one total
    type: paraphrase, data fact
    gold: |-
      SELECT ROUND(SUM(y.amt) / 100.0, 2) AS collections
      FROM pay y
      WHERE y.mth IN ('C', 'K', 'I') AND y.dt BETWEEN '2026-08-01' AND '2026-08-31'
    wrong: |-
      SELECT ROUND(SUM(y.amt) / 100.0, 2) AS collections
      FROM pay y
      WHERE y.dt BETWEEN '2026-08-01' AND '2026-08-31'
  - day: 245
    user: marisol
    say: Monday sheet, ta
    type: amended report, after start, edited list
    gold: |-
      WITH r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-08-31' AND '2026-09-06'
        GROUP BY a.site_id
      ),
      n AS (
        SELECT a.site_id, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
        FROM appt a
        WHERE a.st IN (2, 8) AND a.typ <> 'E' AND a.dt BETWEEN '2026-08-31' AND '2026-09-06'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(r.revenue, 0) AS revenue, n.no_show_pct
      FROM site s
      LEFT JOIN r ON r.site_id = s.id
      LEFT JOIN n ON n.site_id = s.id
      WHERE s.nm IN ('Dunwick', 'Elmstow', 'Foxhollow')
    wrong: |-
      WITH r AS (
        SELECT a.site_id, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
        FROM chg g
        JOIN appt a ON a.id = g.appt_id
        JOIN pet p ON p.id = a.pet_id
        JOIN client c ON c.id = p.client_id
        WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-08-31' AND '2026-09-06'
        GROUP BY a.site_id
      ),
      n AS (
        SELECT a.site_id, ROUND(100.0 * SUM(a.st = 8) / COUNT(*), 2) AS no_show_pct
        FROM appt a
        WHERE a.st IN (2, 8) AND a.typ <> 'E' AND a.dt BETWEEN '2026-08-31' AND '2026-09-06'
        GROUP BY a.site_id
      )
      SELECT s.nm, COALESCE(r.revenue, 0) AS revenue, n.no_show_pct
      FROM site s
      LEFT JOIN r ON r.site_id = s.id
      LEFT JOIN n ON n.site_id = s.id
      WHERE s.nm IN ('Brookmere', 'Elmstow', 'Foxhollow')
  - day: 245
    user: marisol
    say: dental visits per month, june to august
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), COUNT(*) AS visits
      FROM appt a
      WHERE a.st = 2 AND a.typ = 'D' AND a.dt BETWEEN '2026-06-01' AND '2026-08-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 248
    user: marisol
    say: desk bookings by month, jan through aug. are they dying out?
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), COUNT(*) AS n
      FROM appt a
      WHERE a.chan = 'desk' AND a.dt BETWEEN '2026-01-01' AND '2026-08-31'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 248
    user: marisol
    say: hm. East only
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', a.dt), COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.chan = 'desk' AND a.dt BETWEEN '2026-01-01' AND '2026-08-31' AND s.rgn = 'East'
      GROUP BY strftime('%Y-%m', a.dt)
      ```
  - day: 253
    user: marisol
    say: which staff had more than 20 visits in august
    reply: |-
      ```sql
      SELECT f.nm, COUNT(*) AS visits
      FROM appt a
      JOIN staff f ON f.id = a.staff_id
      WHERE a.st = 2 AND a.dt BETWEEN '2026-08-01' AND '2026-08-31'
      GROUP BY f.nm
      HAVING COUNT(*) > 20
      ```
  - day: 253
    user: marisol
    say: margin for each site in august, name and amount
    type: 'not applied: expired rule'
    gold: |-
      SELECT s.nm, ROUND(SUM(g.amt - g.disc - g.qty * i.cost) / 100.0, 2) AS margin
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-08-01' AND '2026-08-31'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, ROUND(SUM(g.amt - g.disc - g.qty * i.cost) / 100.0, 2) AS margin
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN item i ON i.id = g.item_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND i.cat <> 'F' AND a.dt BETWEEN '2026-08-01' AND '2026-08-31'
      GROUP BY s.nm
  - day: 260
    user: marisol
    say: clients per home site these days, anyone who joined before today
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM client c
      JOIN site s ON s.id = c.home_site
      WHERE c.joined < '2026-09-22'
      GROUP BY s.nm
      ```
  - day: 260
    user: marisol
    say: Alder Park is running an arthritis clinic for the golden oldies. I want to email the clients based there who have a pet old enough to count, as long as they joined before this month. client name and email, each person once
    type: paraphrase, several memories
    gold: |-
      SELECT DISTINCT c.nm, c.email
      FROM pet p
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = c.home_site
      WHERE s.nm = 'Alder Park' AND c.joined < '2026-09-01' AND ((p.sp = 1 AND p.dob <= '2018-09-22') OR (p.sp = 2 AND p.dob <= '2015-09-22')) AND p.dob <> '1900-01-01' AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
    wrong: |-
      SELECT DISTINCT c.nm, c.email
      FROM pet p
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = c.home_site
      WHERE s.nm = 'Alder Park' AND c.joined < '2026-09-01' AND ((p.sp = 1 AND p.dob <= '2018-09-22') OR (p.sp = 2 AND p.dob <= '2015-09-22')) AND c.mk = 0 AND c.email <> 'none@clinic.invalid'
  - day: 262
    user: marisol
    say: how many cat vaccination visits did we do over the summer, june to aug
    reply: |-
      ```sql
      SELECT COUNT(*) AS visits
      FROM appt a
      JOIN pet p ON p.id = a.pet_id
      WHERE a.st = 2 AND a.typ = 'V' AND p.sp = 2 AND a.dt BETWEEN '2026-06-01' AND '2026-08-31'
      ```
  - day: 266
    user: marisol
    say: phone bookings last week per site
    reply: |-
      ```sql
      SELECT s.nm, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.chan = 'phone' AND a.dt BETWEEN '2026-09-21' AND '2026-09-27'
      GROUP BY s.nm
      ```
  - day: 266
    user: marisol
    say: policy renewal time, the broker's asking for an update of what I sent over a few months back. Q2 this time. site name, count, total
    type: return to an old analysis
    gold: |-
      SELECT s.nm, COUNT(*) AS n, ROUND(SUM(y.amt) / 100.0, 2) AS total
      FROM pay y
      JOIN appt a ON a.id = y.appt_id
      JOIN site s ON s.id = a.site_id
      WHERE y.mth = 'I' AND y.dt BETWEEN '2026-04-01' AND '2026-06-30' AND y.amt > 25000
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, COUNT(*) AS n, ROUND(SUM(y.amt) / 100.0, 2) AS total
      FROM pay y
      JOIN appt a ON a.id = y.appt_id
      JOIN site s ON s.id = a.site_id
      WHERE y.mth = 'I' AND y.dt BETWEEN '2026-04-01' AND '2026-06-30'
      GROUP BY s.nm
  - day: 270
    user: marisol
    say: Q3 bookings by region
    reply: |-
      ```sql
      SELECT s.rgn, COUNT(*) AS n
      FROM appt a
      JOIN site s ON s.id = a.site_id
      WHERE a.dt BETWEEN '2026-07-01' AND '2026-09-30'
      GROUP BY s.rgn
      ```
  - day: 270
    user: marisol
    say: 'last one before the weekend: september revenue per site, name and amount'
    type: 'not applied: earlier one-off filter'
    gold: |-
      SELECT s.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg <> 'Z' AND a.dt BETWEEN '2026-09-01' AND '2026-09-30'
      GROUP BY s.nm
    wrong: |-
      SELECT s.nm, ROUND(SUM(g.amt - g.disc) / 100.0, 2) AS revenue
      FROM chg g
      JOIN appt a ON a.id = g.appt_id
      JOIN pet p ON p.id = a.pet_id
      JOIN client c ON c.id = p.client_id
      JOIN site s ON s.id = a.site_id
      WHERE g.flg <> 'V' AND c.seg = 'P' AND a.dt BETWEEN '2026-09-01' AND '2026-09-30'
      GROUP BY s.nm
