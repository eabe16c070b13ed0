# This set is model-written and model-labelled; all people and businesses are invented.
- name: spedition-wiebke
  db: spedition
  language: de
  turns:
  - day: 0
    user: wiebke
    say: Moin, erster Versuch mit dir. Wie viele Kunden haben wir pro Land?
    reply: |-
      ```sql
      SELECT ctry, COUNT(*) AS kunden FROM cust GROUP BY ctry
      ```
  - day: 0
    user: wiebke
    say: und was haben wir im Dezember an Umsatz gemacht?
    reply: |-
      ```sql
      SELECT SUM(s.rev) AS umsatz FROM shp s WHERE s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 0
    user: wiebke
    say: Haha, schön wär's. Sämtliche Geldbeträge in der DB sind Cent, und wt ist in Gramm. Ich will immer Euro sehen und Kilo, außer ich sag ausdrücklich Tonnen.
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 0
    user: wiebke
    say: immer noch bisschen hoch, da stecken die Stornos drin. Bei Sendungen heißt st 2 unterwegs, 4 zugestellt, 9 storniert. Stornierte zählen nirgends mit, solange ich nicht extra nach ihnen frage. Zeitraum nach Buchungsdatum ist übrigens richtig, so machen wir das bei Sendungen standardmäßig
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31'
      ```
  - day: 2
    user: wiebke
    say: Sendungen pro Depot im Dezember bitte
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31' GROUP BY d.nm
      ```
  - day: 2
    user: wiebke
    say: |-
      Hab das hier im Wiki gefunden, wirst du brauchen:

      | svc | Produkt |
      |---|---|
      | 1 | Stückgut |
      | 2 | Teilladung (LTL) |
      | 3 | Komplettladung (FTL) |
      | 4 | Express |
    reply: Danke. svc 1 ist Stückgut, 2 Teilladung, 3 Komplettladung und 4 Express.
  - day: 2
    user: wiebke
    say: wohin gingen die Expresssendungen im Dezember? Anzahl je Land
    reply: |-
      ```sql
      SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.svc = 4 AND s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31' GROUP BY s.dst_ctry
      ```
  - day: 2
    user: wiebke
    say: welches Depot hat eigentlich die meisten Tore
    reply: |-
      ```sql
      SELECT nm, docks FROM depot ORDER BY docks DESC LIMIT 1
      ```
  - day: 8
    user: wiebke
    say: Top 5 Kunden nach Umsatz 2025
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY c.nm ORDER BY 2 DESC LIMIT 5
      ```
  - day: 8
    user: wiebke
    say: WKS Service auf Platz 1, oh nein. Das ist Kunde 20, das sind wir selber, Umfuhren zwischen den Hallen. Aus Umsatz und Ertrag muss der immer raus. Bei Stückzahlen, Gewichten, Kosten und allem anderen bleibt er drin, gefahren wird das Zeug ja wirklich.
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY c.nm ORDER BY 2 DESC LIMIT 5
      ```
  - day: 8
    user: wiebke
    say: jetzt nur Q4
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY c.nm ORDER BY 2 DESC LIMIT 5
      ```
  - day: 10
    user: wiebke
    say: durchschnittliche Entfernung je Zielland, 2025
    reply: |-
      ```sql
      SELECT s.dst_ctry, ROUND(AVG(s.km), 2) AS km_schnitt FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY s.dst_ctry
      ```
  - day: 10
    user: wiebke
    say: Über 1000 km im Schnitt innerhalb Deutschlands?? Ach so, die Dispo tippt 9999 ein, wenn sie die Strecke nicht weiß. Überall wo mit km gerechnet wird, lass diese Zeilen weg. Ansonsten sind das ganz normale Sendungen.
    reply: |-
      ```sql
      SELECT s.dst_ctry, ROUND(AVG(s.km), 2) AS km_schnitt FROM shp s WHERE s.st <> 9 AND s.km <> 9999 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY s.dst_ctry
      ```
  - day: 10
    user: wiebke
    say: how many shipments went to Switzerland last year?
    reply: |-
      ```sql
      SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.dst_ctry = 'CH' AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 15
    user: wiebke
    say: Ich sitze nachher mit dem Vermieter der Bremer Halle zusammen. Gib mir dafür Paletten pro Monat ab Depot Bremen, zweites Halbjahr 2025, nur Stückgut und Teilladung
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND d.nm = 'Bremen' AND s.svc IN (1, 2) AND s.bk_dt BETWEEN '2025-07-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 15
    user: wiebke
    say: 'anderes Thema: wie viele Stornos gab''s 2025 pro Monat?'
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, COUNT(*) AS stornos FROM shp s WHERE s.st = 9 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 15
    user: wiebke
    say: 'Die QM fragt dauernd nach Spätläufern. Das sind bei uns zugestellte Sendungen, die mehr als einen Tag nach der eta ankamen, ein Tag ist Kulanz. Und alles zum Thema Pünktlichkeit ordnen wir ausnahmsweise nach Zustelldatum dem Zeitraum zu. 1900-01-01 in dlv_dt heißt bloß: nicht zugestellt.'
    reply: Verstanden. Spätläufer sind Sendungen mit st 4, deren dlv_dt mehr als einen Tag nach eta liegt. Bei Pünktlichkeit richtet sich der Zeitraum nach dlv_dt, und 1900-01-01 ist ein Platzhalter.
  - day: 17
    user: wiebke
    say: liste mir mal alle Frachtführer mit Land auf
    reply: |-
      ```sql
      SELECT nm, ctry FROM carr ORDER BY nm
      ```
  - day: 17
    user: wiebke
    say: an welchen fünf Tagen wurde 2025 am meisten Gewicht gebucht?
    reply: |-
      ```sql
      SELECT s.bk_dt, ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY s.bk_dt ORDER BY 2 DESC LIMIT 5
      ```
  - day: 22
    user: wiebke
    say: Umsatz je Vertriebler 2025
    reply: |-
      ```sql
      SELECT c.rep, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY c.rep
      ```
  - day: 22
    user: wiebke
    say: welche Kunden betreut Yilmaz?
    reply: |-
      ```sql
      SELECT id, nm FROM cust WHERE rep = 'Yilmaz'
      ```
  - day: 22
    user: wiebke
    say: Was haben die Komplettladungen im November 2025 zusammen gewogen? Eine Zahl reicht.
    type: code and unit
    gold: SELECT ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s WHERE s.st <> 9 AND s.svc = 3 AND s.bk_dt BETWEEN '2025-11-01' AND '2025-11-30'
    wrong: SELECT SUM(s.wt) FROM shp s WHERE s.svc = 3 AND s.bk_dt BETWEEN '2025-11-01' AND '2025-11-30'
  - day: 24
    user: wiebke
    say: 'Die Geschäftsleitung hat vier Kunden ausgeguckt, um die wir uns dieses Jahr besonders kümmern sollen: Korvath (2), Velbrink (5), Ostrand (7) und Harnfeld (11). Läuft ab jetzt unter Fokuskunden.'
    reply: 'Notiert: Fokuskunden sind die Kunden 2, 5, 7 und 11.'
  - day: 24
    user: wiebke
    say: Frachtkosten je Frachtführer im letzten Quartal
    reply: |-
      ```sql
      SELECT f.nm, ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY f.nm
      ```
  - day: 24
    user: wiebke
    say: nur die ausländischen
    reply: |-
      ```sql
      SELECT f.nm, ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.ctry <> 'DE' AND s.bk_dt BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY f.nm
      ```
  - day: 30
    user: wiebke
    say: was steht in der fee-Tabelle so drin? Summe je Typ für Januar
    reply: |-
      ```sql
      SELECT z.typ, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY z.typ
      ```
  - day: 30
    user: wiebke
    say: 'ok, hab Henning gefragt: D ist Dieselzuschlag, M Maut, W Standgeld fürs Warten an der Rampe, Z Zollabfertigung. Zum Umsatz gehört davon nix, Umsatz ist nur rev.'
    reply: 'Alles klar: D Diesel, M Maut, W Standgeld, Z Zoll. Der Umsatz enthält keine dieser Positionen.'
  - day: 30
    user: wiebke
    say: die zehn schwersten Sendungen im Januar, mit ID und Gewicht
    reply: |-
      ```sql
      SELECT s.id, ROUND(s.wt / 1000.0, 2) AS gewicht_kg FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' ORDER BY s.wt DESC LIMIT 10
      ```
  - day: 36
    user: wiebke
    say: Wie viele Reklamationen wurden im Januar aufgemacht?
    reply: |-
      ```sql
      SELECT COUNT(*) AS reklamationen FROM claim cl WHERE cl.open_dt BETWEEN '2026-01-01' AND '2026-01-31'
      ```
  - day: 36
    user: wiebke
    say: und im Januar davor?
    reply: |-
      ```sql
      SELECT COUNT(*) AS reklamationen FROM claim cl WHERE cl.open_dt BETWEEN '2025-01-01' AND '2025-01-31'
      ```
  - day: 36
    user: wiebke
    say: Januar 2026 ist ja durch. Umsatz je Depot bitte, Depotname und Betrag.
    type: measure-specific rule
    gold: SELECT d.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY d.nm
    wrong: SELECT d.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY d.nm
  - day: 38
    user: wiebke
    say: |-
      So rechnet das Controlling den Rohertrag pro Sendung, bitte ab jetzt genauso:

      SELECT s.id, (s.rev - s.cost + COALESCE((SELECT SUM(amt) FROM fee WHERE shp_id = s.id AND typ IN ('D','W')), 0)) / 100.0 AS rohertrag
      FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20

      Maut und Zoll reichen wir nur durch, deshalb fehlen die.
    reply: 'Übernommen: Rohertrag ist rev minus cost plus Dieselzuschlag und Standgeld, in Euro, ohne Stornos und ohne Kunde 20.'
  - day: 38
    user: wiebke
    say: dann zeig mal, je Monat im vierten Quartal
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM((s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0))) / 100.0, 2) AS rohertrag_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-10-01' AND '2025-12-31' GROUP BY 1
      ```
  - day: 38
    user: wiebke
    say: Hängen noch Sendungen aus 2025 auf unterwegs? ID und Buchungstag
    reply: |-
      ```sql
      SELECT s.id, s.bk_dt FROM shp s WHERE s.st = 2 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 45
    user: wiebke
    say: Paletten nach Polen im Januar?
    reply: |-
      ```sql
      SELECT SUM(s.plt) AS paletten FROM shp s WHERE s.st <> 9 AND s.dst_ctry = 'PL' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31'
      ```
  - day: 45
    user: wiebke
    say: in der Halle sagen alle Brocken zu Sendungen ab acht Tonnen, ich hab mir das auch schon angewöhnt, also nicht wundern
    reply: 'Gut zu wissen: Ein Brocken ist eine Sendung mit mindestens 8 Tonnen (wt >= 8000000).'
  - day: 45
    user: wiebke
    say: Wie viele Sendungen hatten wir im Dezember 2025 insgesamt? Nur die Zahl.
    type: 'not applied: rule for another measure'
    gold: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31'
    wrong: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-12-01' AND '2025-12-31'
  - day: 49
    user: wiebke
    say: 'Ich brauch jetzt regelmäßig dieselbe Übersicht für die Leitungsrunde, nennen wir sie Montagsliste: die Vorwoche von Montag bis Sonntag, pro Depot eine Zeile mit Depotname, Anzahl Sendungen und Umsatz. Gleich mal für heute.'
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-02-16' AND '2026-02-22' GROUP BY d.nm
      ```
  - day: 49
    user: wiebke
    say: an welchem Tag letzte Woche kamen die meisten Paletten rein, nach Buchung?
    reply: |-
      ```sql
      SELECT s.bk_dt, SUM(s.plt) AS paletten FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-02-16' AND '2026-02-22' GROUP BY s.bk_dt ORDER BY 2 DESC LIMIT 1
      ```
  - day: 52
    user: wiebke
    say: Teilladungen ab Duisburg im Januar, Anzahl je Zielland
    reply: |-
      ```sql
      SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.svc = 2 AND d.nm = 'Duisburg' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY s.dst_ctry
      ```
  - day: 52
    user: wiebke
    say: kurz zwischendurch, wo sitzt Baltrava Linija?
    reply: |-
      ```sql
      SELECT nm, ctry FROM carr WHERE nm = 'Baltrava Linija'
      ```
  - day: 52
    user: wiebke
    say: and who's the rep for Murnegg Holz?
    reply: |-
      ```sql
      SELECT nm, rep FROM cust WHERE nm = 'Murnegg Holz'
      ```
  - day: 52
    user: wiebke
    say: 'zurück zu meiner ersten Frage von eben: dasselbe nochmal für Leipzig'
    type: earlier question of the sitting
    gold: SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.svc = 2 AND d.nm = 'Leipzig' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY s.dst_ctry
    wrong: SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND d.nm = 'Leipzig' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31' GROUP BY s.dst_ctry
  - day: 58
    user: wiebke
    say: Gewicht je Depot im Februar
    reply: |-
      ```sql
      SELECT d.nm, ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY d.nm
      ```
  - day: 58
    user: wiebke
    say: Mist, die Waage in Kassel ist durch die Eichung gefallen, keiner weiß seit wann die spinnt. Lass Kassel bis einschließlich 30. April aus allen Gewichtsauswertungen raus, egal für welchen Zeitraum ich frage. Bis dahin sind die Werte rückwirkend korrigiert und es gilt wieder alles normal. Betrifft wirklich nur Gewichte.
    reply: Mache ich. Bis einschließlich 30.04.2026 bleibt Kassel (Depot 4) bei Gewichtsauswertungen außen vor, ab dem 1. Mai ist es wieder dabei.
  - day: 58
    user: wiebke
    say: Umsatz Februar gegen Januar
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-02-28' GROUP BY 1
      ```
  - day: 64
    user: wiebke
    say: 'Für die Zollagentur, die uns ein Angebot machen will: Anzahl Sendungen in die Schweiz und nach Norwegen je Depot, ganzes Jahr 2025, Express brauchen die nicht'
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.dst_ctry IN ('CH', 'NO') AND s.svc <> 4 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY d.nm
      ```
  - day: 64
    user: wiebke
    say: wie viel Maut haben wir im Februar weiterberechnet
    reply: |-
      ```sql
      SELECT ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id WHERE s.st <> 9 AND z.typ = 'M' AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28'
      ```
  - day: 64
    user: wiebke
    say: Wie weit war eine Stückgutsendung im Februar im Schnitt unterwegs? Ein Wert, in Kilometern.
    type: placeholder value
    gold: SELECT ROUND(AVG(s.km), 2) FROM shp s WHERE s.st <> 9 AND s.svc = 1 AND s.km <> 9999 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28'
    wrong: SELECT ROUND(AVG(s.km), 2) FROM shp s WHERE s.st <> 9 AND s.svc = 1 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28'
  - day: 66
    user: wiebke
    say: Was haben wir im Februar fakturiert?
    reply: |-
      ```sql
      SELECT ROUND(SUM(i.amt) / 100.0, 2) AS fakturiert_eur FROM inv i WHERE i.iss_dt BETWEEN '2026-02-01' AND '2026-02-28'
      ```
  - day: 66
    user: wiebke
    say: Passt nicht zur Buchhaltung. In inv ist typ 1 Rechnung und typ 2 Gutschrift, und die Gutschriften stehen da mit positivem Betrag drin. Fakturiert heißt immer Rechnungen minus Gutschriften, nach Belegdatum.
    reply: |-
      ```sql
      SELECT ROUND(SUM(CASE i.typ WHEN 2 THEN -i.amt ELSE i.amt END) / 100.0, 2) AS fakturiert_eur FROM inv i WHERE i.iss_dt BETWEEN '2026-02-01' AND '2026-02-28'
      ```
  - day: 66
    user: wiebke
    say: wer hat im Februar Gutschriften bekommen und wie viel?
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(i.amt) / 100.0, 2) AS gutschrift_eur FROM inv i JOIN cust c ON c.id = i.cust_id WHERE i.typ = 2 AND i.iss_dt BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY c.nm
      ```
  - day: 73
    user: wiebke
    say: Sendungen von Tessmar Getraenke pro Monat, Januar und Februar
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, COUNT(*) AS sendungen FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND c.nm = 'Tessmar Getraenke' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-02-28' GROUP BY 1
      ```
  - day: 73
    user: wiebke
    say: Ostrand ist übrigens kein Fokuskunde mehr, dafür rückt Sarnbeck Pumpen nach (14)
    reply: Geändert. Fokuskunden sind jetzt 2, 5, 11 und 14.
  - day: 73
    user: wiebke
    say: Wie viele Tonnen haben wir im Januar insgesamt bewegt? Nur die Summe.
    type: temporary rule in force
    gold: SELECT ROUND(SUM(s.wt) / 1000000.0, 2) AS gewicht_t FROM shp s WHERE s.st <> 9 AND s.dep_id <> 4 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31'
    wrong: SELECT ROUND(SUM(s.wt) / 1000000.0, 2) AS gewicht_t FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-01-31'
  - day: 80
    user: wiebke
    say: most expensive shipment in February by carrier cost, id and amount
    reply: |-
      ```sql
      SELECT s.id, ROUND(s.cost / 100.0, 2) AS cost_eur FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28' ORDER BY s.cost DESC LIMIT 1
      ```
  - day: 80
    user: wiebke
    say: Stornos im Februar nach Kunde
    reply: |-
      ```sql
      SELECT c.nm, COUNT(*) AS stornos FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st = 9 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY c.nm
      ```
  - day: 80
    user: wiebke
    say: Wie viele Sendungen kamen im Februar so spät an, dass es nicht mehr unter Kulanz fällt? Nur die Anzahl.
    type: paraphrase of a definition
    gold: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st = 4 AND julianday(s.dlv_dt) - julianday(s.eta) > 1 AND s.dlv_dt BETWEEN '2026-02-01' AND '2026-02-28'
    wrong: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st = 4 AND julianday(s.dlv_dt) - julianday(s.eta) > 0 AND s.dlv_dt BETWEEN '2026-02-01' AND '2026-02-28'
  - day: 86
    user: wiebke
    say: 'Für die Reklamationen, bevor ich''s wieder vergesse: rsn 1 = Bruch, 2 = Verlust, 3 = Nässe. st 1 in Prüfung, 2 anerkannt, 3 abgelehnt. Wenn ich von Schadenssumme rede, meine ich nur die anerkannten, und der Zeitraum geht da nach open_dt.'
    reply: 'Verstanden. Die Schadenssumme ist die Summe der anerkannten Reklamationen (st 2) in Euro, zugeordnet nach open_dt. Gründe: 1 Bruch, 2 Verlust, 3 Nässe.'
  - day: 86
    user: wiebke
    say: wie viele aus 2025 sind noch in Prüfung?
    reply: |-
      ```sql
      SELECT COUNT(*) AS reklamationen FROM claim cl WHERE cl.st = 1 AND cl.open_dt BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 86
    user: wiebke
    say: Paletten je Depot im Februar, Depotname und Summe
    type: 'not applied: temporary rule for another measure'
    gold: SELECT d.nm, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY d.nm
    wrong: SELECT d.nm, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.dep_id <> 4 AND s.bk_dt BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY d.nm
  - day: 93
    user: wiebke
    say: Q1 ist rum! Umsatz pro Monat
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY 1
      ```
  - day: 93
    user: wiebke
    say: und das Vorjahresquartal genauso
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-03-31' GROUP BY 1
      ```
  - day: 93
    user: wiebke
    say: apropos, unser Geschäftsjahr hat gerade neu angefangen, das läuft vom 1. April bis 31. März und heißt nach dem Startjahr. Gilt aber nur, wenn ich GJ oder Geschäftsjahr sage. Quartale und nackte Jahreszahlen sind bei mir Kalender.
    reply: Notiert. GJ 2026 läuft vom 01.04.2026 bis 31.03.2027. Quartale und Jahreszahlen ohne Zusatz bleiben kalendarisch.
  - day: 93
    user: wiebke
    say: Gewicht nach Österreich im März
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s WHERE s.st <> 9 AND s.dep_id <> 4 AND s.dst_ctry = 'AT' AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31'
      ```
  - day: 98
    user: wiebke
    say: Moin, einmal die Montagsliste bitte
    type: named report
    gold: SELECT d.nm, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-04-06' AND '2026-04-12' GROUP BY d.nm
    wrong: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-04-06' AND '2026-04-12' GROUP BY d.nm
  - day: 98
    user: wiebke
    say: Rangliste der Frachtführer nach Anzahl Sendungen in Q1
    reply: |-
      ```sql
      SELECT f.nm, COUNT(*) AS sendungen FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY f.nm ORDER BY 2 DESC
      ```
  - day: 98
    user: wiebke
    say: Boah, das hab ich so an den Einkauf geschickt und mich blamiert. Weserblau Fracht (8) ist unser eigener Fuhrpark, mit denen verhandelt doch keiner! Die will ich in keiner Aufstellung nach Frachtführern mehr sehen. In Gesamtsummen und allen anderen Auswertungen bleiben die Fahrten natürlich drin.
    reply: |-
      ```sql
      SELECT f.nm, COUNT(*) AS sendungen FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.id <> 8 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY f.nm ORDER BY 2 DESC
      ```
  - day: 101
    user: wiebke
    say: QM hat die Kulanz bei den Spätläufern gelockert, setz die mal zwei Tage höher. Gilt für alle Auswertungen, auch alte Monate.
    reply: Erledigt. Spätläufer sind jetzt Sendungen, die mehr als drei Tage nach der eta zugestellt wurden.
  - day: 101
    user: wiebke
    say: Standgeld im März je Kunde, die größten drei
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND z.typ = 'W' AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY c.nm ORDER BY 2 DESC LIMIT 3
      ```
  - day: 101
    user: wiebke
    say: und je Depot, alle
    reply: |-
      ```sql
      SELECT d.nm, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND z.typ = 'W' AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY d.nm
      ```
  - day: 107
    user: wiebke
    say: wie viele Rechnungen sind im März rausgegangen
    reply: |-
      ```sql
      SELECT COUNT(*) AS rechnungen FROM inv i WHERE i.typ = 1 AND i.iss_dt BETWEEN '2026-03-01' AND '2026-03-31'
      ```
  - day: 107
    user: wiebke
    say: die höchste davon, mit Kunde?
    reply: |-
      ```sql
      SELECT i.id, c.nm, ROUND(i.amt / 100.0, 2) AS betrag_eur FROM inv i JOIN cust c ON c.id = i.cust_id WHERE i.typ = 1 AND i.iss_dt BETWEEN '2026-03-01' AND '2026-03-31' ORDER BY i.amt DESC LIMIT 1
      ```
  - day: 107
    user: wiebke
    say: Wie lief Q1 bei den Kunden, um die wir uns laut Geschäftsleitung besonders kümmern sollen? Kundenname und Umsatz.
    type: edited list, paraphrased
    gold: SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id IN (2, 5, 11, 14) AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY c.nm
    wrong: SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id IN (2, 5, 7, 11) AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY c.nm
  - day: 113
    user: wiebke
    say: 'Neues Lieblingswort vom Chef: Magerfracht. Das ist jede Sendung, deren Rohertrag unter zehn Prozent von ihrem Umsatz liegt. Unsere eigenen Umfuhren zählen da logischerweise nicht.'
    reply: Verstanden. Magerfracht sind Sendungen mit einem Rohertrag unter 10 % von rev, ohne Stornos und ohne Kunde 20.
  - day: 113
    user: wiebke
    say: Sendungen pro Zielland in Q1, absteigend
    reply: |-
      ```sql
      SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY s.dst_ctry ORDER BY 2 DESC
      ```
  - day: 113
    user: wiebke
    say: ohne Deutschland, und Umsatz dazu
    reply: |-
      ```sql
      SELECT s.dst_ctry, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.dst_ctry <> 'DE' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY s.dst_ctry ORDER BY 2 DESC
      ```
  - day: 116
    user: wiebke
    say: was war nochmal mit Sendung 4410? Kunde, Ziel, eta und Zustellung
    reply: |-
      ```sql
      SELECT c.nm, s.dst_ctry, s.eta, NULLIF(s.dlv_dt, '1900-01-01') AS zugestellt FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.id = 4410
      ```
  - day: 121
    user: wiebke
    say: Umsatz April?
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30'
      ```
  - day: 121
    user: wiebke
    say: Wir bündeln jetzt die Verkehre nach Dänemark, Schweden und in die Niederlande, heißt intern Nordschiene. Geht nach Zielland der Sendung, nicht nach Kundensitz.
    reply: 'Notiert: Die Nordschiene umfasst Sendungen mit Zielland DK, SE oder NL.'
  - day: 121
    user: wiebke
    say: Gewicht je Depot für März bitte, Depotname und Kilo
    type: 'not applied: expired rule'
    gold: SELECT d.nm, ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY d.nm
    wrong: SELECT d.nm, ROUND(SUM(s.wt) / 1000.0, 2) AS gewicht_kg FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.dep_id <> 4 AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY d.nm
  - day: 126
    user: wiebke
    say: Die Leitungsrunde hätte in der Montagsliste künftig gern noch die Paletten als weitere Spalte. Mach gleich mal.
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-05-04' AND '2026-05-10' GROUP BY d.nm
      ```
  - day: 126
    user: wiebke
    say: Der Versicherungsmakler kommt morgen. Er will die Nässeschäden seit Januar 2025 bis Ende März 2026 sehen, alle egal welcher Status, aber nur die über 500 Euro. Anzahl pro Depot
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS reklamationen FROM claim cl JOIN shp s ON s.id = cl.shp_id JOIN depot d ON d.id = s.dep_id WHERE cl.rsn = 3 AND cl.amt > 50000 AND cl.open_dt BETWEEN '2025-01-01' AND '2026-03-31' GROUP BY d.nm
      ```
  - day: 128
    user: wiebke
    say: wie viele verschiedene Kunden haben im April Express gebucht
    reply: |-
      ```sql
      SELECT COUNT(DISTINCT s.cust_id) AS kunden FROM shp s WHERE s.st <> 9 AND s.svc = 4 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30'
      ```
  - day: 128
    user: wiebke
    say: welche denn?
    reply: |-
      ```sql
      SELECT DISTINCT c.nm FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.svc = 4 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30'
      ```
  - day: 128
    user: wiebke
    say: Spätläufer im April je Depot, Name und Anzahl
    type: relative change
    gold: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st = 4 AND julianday(s.dlv_dt) - julianday(s.eta) > 3 AND s.dlv_dt BETWEEN '2026-04-01' AND '2026-04-30' GROUP BY d.nm
    wrong: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st = 4 AND julianday(s.dlv_dt) - julianday(s.eta) > 1 AND s.dlv_dt BETWEEN '2026-04-01' AND '2026-04-30' GROUP BY d.nm
  - day: 136
    user: wiebke
    say: Dieselzuschlag pro Monat, Januar bis April
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id WHERE s.st <> 9 AND z.typ = 'D' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-04-30' GROUP BY 1
      ```
  - day: 136
    user: wiebke
    say: Der Vermieter hat sich wieder gemeldet. Ich brauch die Auswertung, die ich im Winter für den Termin mit ihm hatte, genau so, nur jetzt für Januar bis April 2026. Monat als JJJJ-MM und der Wert.
    type: return to an old analysis
    gold: SELECT strftime('%Y-%m', s.bk_dt) AS monat, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND d.nm = 'Bremen' AND s.svc IN (1, 2) AND s.bk_dt BETWEEN '2026-01-01' AND '2026-04-30' GROUP BY 1
    wrong: SELECT strftime('%Y-%m', s.bk_dt) AS monat, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND d.nm = 'Bremen' AND s.bk_dt BETWEEN '2026-01-01' AND '2026-04-30' GROUP BY 1
  - day: 136
    user: wiebke
    say: 'Schon mal vorab: ab 1. Juli liegt die Grenze für Magerfracht bei fünfzehn Prozent. Von dem Tag an rechnen wir alles damit, auch zurückliegende Monate. Bis dahin bleibt''s wie gehabt.'
    reply: Vorgemerkt. Bis zum 30.06.2026 rechne ich mit 10 %, ab dem 01.07.2026 für alle Zeiträume mit 15 %.
  - day: 143
    user: wiebke
    say: average pallets per full truckload in April?
    reply: |-
      ```sql
      SELECT ROUND(AVG(s.plt), 2) AS avg_pallets FROM shp s WHERE s.st <> 9 AND s.svc = 3 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30'
      ```
  - day: 143
    user: wiebke
    say: same for LTL
    reply: |-
      ```sql
      SELECT ROUND(AVG(s.plt), 2) AS avg_pallets FROM shp s WHERE s.st <> 9 AND s.svc = 2 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30'
      ```
  - day: 143
    user: wiebke
    say: Was haben wir den Kunden im abgelaufenen Geschäftsjahr unterm Strich in Rechnung gestellt? Eine Summe.
    type: several memories, paraphrased
    gold: SELECT ROUND(SUM(CASE i.typ WHEN 2 THEN -i.amt ELSE i.amt END) / 100.0, 2) AS fakturiert_eur FROM inv i WHERE i.iss_dt BETWEEN '2025-04-01' AND '2026-03-31'
    wrong: SELECT ROUND(SUM(i.amt) / 100.0, 2) FROM inv i WHERE i.iss_dt BETWEEN '2025-01-01' AND '2025-12-31'
  - day: 148
    user: wiebke
    say: Umsatz je Vertriebler im Mai, lass für die Folie mal Velbrink Chemie und alles nach Frankreich weg
    reply: |-
      ```sql
      SELECT c.rep, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id <> 5 AND s.dst_ctry <> 'FR' AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31' GROUP BY c.rep
      ```
  - day: 148
    user: wiebke
    say: und April auch so
    reply: |-
      ```sql
      SELECT c.rep, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id <> 5 AND s.dst_ctry <> 'FR' AND s.bk_dt BETWEEN '2026-04-01' AND '2026-04-30' GROUP BY c.rep
      ```
  - day: 148
    user: wiebke
    say: Ich helfe jetzt auch im Forderungsmanagement aus, juhu. Als Bummelzahlung gilt dort eine Rechnung, die mehr als zehn Tage nach Fälligkeit bezahlt wurde. Zeitraum immer nach Zahlungseingang, unbezahlte zählen nicht dazu.
    reply: Verstanden. Eine Bummelzahlung ist eine Rechnung (typ 1), deren paid_dt mehr als 10 Tage nach due_dt liegt. Der Zeitraum richtet sich nach paid_dt.
  - day: 156
    user: wiebke
    say: Zahlungseingänge im Mai, Summe
    reply: |-
      ```sql
      SELECT ROUND(SUM(i.amt) / 100.0, 2) AS eingang_eur FROM inv i WHERE i.typ = 1 AND i.paid_dt BETWEEN '2026-05-01' AND '2026-05-31'
      ```
  - day: 156
    user: wiebke
    say: gibt's Rechnungen aus 2025, die immer noch nicht bezahlt sind? Nummer, Kunde, Betrag
    reply: |-
      ```sql
      SELECT i.id, c.nm, ROUND(i.amt / 100.0, 2) AS betrag_eur FROM inv i JOIN cust c ON c.id = i.cust_id WHERE i.typ = 1 AND i.paid_dt IS NULL AND i.iss_dt BETWEEN '2025-01-01' AND '2025-12-31'
      ```
  - day: 156
    user: wiebke
    say: Umsatz je Vertriebler im März, Name und Betrag
    type: 'not applied: earlier one-off filter'
    gold: SELECT c.rep, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY c.rep
    wrong: SELECT c.rep, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id <> 5 AND s.dst_ctry <> 'FR' AND s.bk_dt BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY c.rep
  - day: 163
    user: wiebke
    say: Kommando zurück bei den Spätläufern, die Lockerung vom April ist gekippt, Kunden haben sich beschwert. Wieder so wie ursprünglich, für alle Zeiträume.
    reply: In Ordnung, es gilt wieder die ursprüngliche Kulanz.
  - day: 163
    user: wiebke
    say: Wie viele Sendungen hat Nordrup Fragt im Mai für uns gefahren?
    reply: |-
      ```sql
      SELECT COUNT(*) AS sendungen FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.nm = 'Nordrup Fragt' AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31'
      ```
  - day: 163
    user: wiebke
    say: Wie viele Magerfrachten hatten wir im Mai? Nur die Zahl.
    type: 'not applied: change not yet in force'
    gold: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND (s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0)) < 0.10 * s.rev AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31'
    wrong: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND (s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0)) < 0.15 * s.rev AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31'
  - day: 168
    user: wiebke
    say: Ulm fragt, wer im Mai ihre drei größten Kunden nach Paletten waren
    reply: |-
      ```sql
      SELECT c.nm, SUM(s.plt) AS paletten FROM shp s JOIN cust c ON c.id = s.cust_id JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND d.nm = 'Ulm' AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31' GROUP BY c.nm ORDER BY 2 DESC LIMIT 3
      ```
  - day: 171
    user: wiebke
    say: Kunden je Segment
    reply: |-
      ```sql
      SELECT seg, COUNT(*) AS kunden FROM cust GROUP BY seg
      ```
  - day: 171
    user: wiebke
    say: Bei der Nordschiene fliegen die Niederlande raus, die laufen wieder einzeln über Duisburg. Dafür kommt Norwegen dazu. Auch rückwirkend so auswerten.
    reply: 'Angepasst: Die Nordschiene besteht jetzt aus DK, SE und NO.'
  - day: 171
    user: wiebke
    say: Schadenssumme je Frachtführer für Q1, Name und Betrag
    type: definition plus lasting complaint
    gold: SELECT f.nm, ROUND(SUM(cl.amt) / 100.0, 2) AS schaden_eur FROM claim cl JOIN shp s ON s.id = cl.shp_id JOIN carr f ON f.id = s.carr_id WHERE cl.st = 2 AND f.id <> 8 AND cl.open_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY f.nm
    wrong: SELECT f.nm, ROUND(SUM(cl.amt) / 100.0, 2) AS schaden_eur FROM claim cl JOIN shp s ON s.id = cl.shp_id JOIN carr f ON f.id = s.carr_id WHERE cl.st = 2 AND cl.open_dt BETWEEN '2026-01-01' AND '2026-03-31' GROUP BY f.nm
  - day: 178
    user: wiebke
    say: Halbjahr ist durch. Umsatz je Monat
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY 1
      ```
  - day: 178
    user: wiebke
    say: Umsatz pro Kunde im Halbjahr, alle
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY c.nm ORDER BY 2 DESC
      ```
  - day: 178
    user: wiebke
    say: 'Ah, da seh ich''s: BLM Wohnwelt (17) ist dieselbe Firma wie Brandlow Moebel (6), wurde doppelt angelegt. Bitte immer zusammenrechnen und unter Brandlow Moebel führen.'
    reply: |-
      ```sql
      SELECT c.nm, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = CASE s.cust_id WHEN 17 THEN 6 ELSE s.cust_id END WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY c.nm ORDER BY 2 DESC
      ```
  - day: 184
    user: wiebke
    say: Tonnen je Zielland im Juni
    reply: |-
      ```sql
      SELECT s.dst_ctry, ROUND(SUM(s.wt) / 1000000.0, 2) AS gewicht_t FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY s.dst_ctry
      ```
  - day: 184
    user: wiebke
    say: Mit Quellrath Baustoffe (9) läuft gerade eine Klärung, deren Buchhaltung stellt die Software um. Bis Ende August bitte aus allem rauslassen, was Bummelzahlungen angeht, egal welcher Monat. Ab September tauchen die wieder ganz normal auf, auch mit den alten Fällen.
    reply: Gut. Bis einschließlich 31.08.2026 lasse ich Kunde 9 bei Bummelzahlungen weg, ab dem 1. September nicht mehr.
  - day: 184
    user: wiebke
    say: Bei wie vielen Sendungen aus dem Juni haben wir so wenig verdient, dass sie unter die Grenze vom Chef fallen? Nur die Anzahl.
    type: future change now in force, paraphrased
    gold: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND (s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0)) < 0.15 * s.rev AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30'
    wrong: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND (s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0)) < 0.10 * s.rev AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30'
  - day: 189
    user: wiebke
    say: 'Montagsliste: Express soll da ab sofort komplett raus, die haben jetzt ihre eigene Runde. Nur in der Liste, sonst ändert sich nix. Heute brauch ich sie nicht, Runde fällt aus.'
    reply: Verstanden. Die Montagsliste enthält ab jetzt keine Expresssendungen mehr, andere Auswertungen bleiben unverändert.
  - day: 189
    user: wiebke
    say: längste Strecke im Juni, ID und km
    reply: |-
      ```sql
      SELECT s.id, s.km FROM shp s WHERE s.st <> 9 AND s.km <> 9999 AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30' ORDER BY s.km DESC LIMIT 1
      ```
  - day: 192
    user: wiebke
    say: Wie viele Stornos hatten wir im zweiten Quartal je Depot?
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS stornos FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st = 9 AND s.bk_dt BETWEEN '2026-04-01' AND '2026-06-30' GROUP BY d.nm
      ```
  - day: 192
    user: wiebke
    say: Frachtkosten je Zielland im Juni, nur Sendungen mit mindestens zehn Paletten
    reply: |-
      ```sql
      SELECT s.dst_ctry, ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s WHERE s.st <> 9 AND s.plt >= 10 AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY s.dst_ctry
      ```
  - day: 192
    user: wiebke
    say: wie viele Reklamationen kamen im Juni wegen Verlust rein?
    reply: |-
      ```sql
      SELECT COUNT(*) AS reklamationen FROM claim cl WHERE cl.rsn = 2 AND cl.open_dt BETWEEN '2026-06-01' AND '2026-06-30'
      ```
  - day: 192
    user: wiebke
    say: das mit den Kosten von vorhin bitte noch für Mai
    type: earlier question of the sitting
    gold: SELECT s.dst_ctry, ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s WHERE s.st <> 9 AND s.plt >= 10 AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31' GROUP BY s.dst_ctry
    wrong: SELECT s.dst_ctry, ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-05-01' AND '2026-05-31' GROUP BY s.dst_ctry
  - day: 199
    user: wiebke
    say: 'Fokuskunden update from the board: add Fennrich Kabel (18) and drop Velbrink. Oh, and the one we kicked out in March is back in.'
    reply: Updated. The Fokuskunden are now Korvath (2), Ostrand (7), Harnfeld (11), Sarnbeck (14) and Fennrich (18).
  - day: 199
    user: wiebke
    say: Zollgebühren im zweiten Quartal nach Zielland
    reply: |-
      ```sql
      SELECT s.dst_ctry, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id WHERE s.st <> 9 AND z.typ = 'Z' AND s.bk_dt BETWEEN '2026-04-01' AND '2026-06-30' GROUP BY s.dst_ctry
      ```
  - day: 199
    user: wiebke
    say: wie oft fehlte im Juni die Strecke? je Depot, ich will der Dispo mal auf die Füße treten
    reply: |-
      ```sql
      SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.km = 9999 AND s.bk_dt BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY d.nm
      ```
  - day: 206
    user: wiebke
    say: Umsatz mit Kunden aus den Niederlanden in Q2
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.ctry = 'NL' AND s.bk_dt BETWEEN '2026-04-01' AND '2026-06-30'
      ```
  - day: 206
    user: wiebke
    say: Late runners for June per carrier please, carrier name and count. Our usual QM definition.
    type: undo plus lasting complaint, in English
    gold: SELECT f.nm, COUNT(*) AS sendungen FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st = 4 AND f.id <> 8 AND julianday(s.dlv_dt) - julianday(s.eta) > 1 AND s.dlv_dt BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY f.nm
    wrong: SELECT f.nm, COUNT(*) AS sendungen FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st = 4 AND f.id <> 8 AND julianday(s.dlv_dt) - julianday(s.eta) > 3 AND s.dlv_dt BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY f.nm
  - day: 206
    user: wiebke
    say: wir haben neue Stapler, Brocken fängt deshalb jetzt vier Tonnen später an. Kannst du generell so nehmen, auch für früher
    reply: 'Notiert: Ein Brocken ist jetzt eine Sendung ab 12 Tonnen.'
  - day: 213
    user: wiebke
    say: Sendungen je Produkt im Juli
    reply: |-
      ```sql
      SELECT CASE s.svc WHEN 1 THEN 'Stückgut' WHEN 2 THEN 'Teilladung' WHEN 3 THEN 'Komplettladung' WHEN 4 THEN 'Express' END AS produkt, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31' GROUP BY s.svc
      ```
  - day: 213
    user: wiebke
    say: Rohertrag Juli je Depot
    reply: |-
      ```sql
      SELECT d.nm, ROUND(SUM((s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0))) / 100.0, 2) AS rohertrag_eur FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31' GROUP BY d.nm
      ```
  - day: 213
    user: wiebke
    say: Was hat uns der Transport im Juli insgesamt gekostet, also Frachtkosten über alles? Eine Summe.
    type: 'not applied: exclusions out of scope'
    gold: SELECT ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31'
    wrong: SELECT ROUND(SUM(s.cost) / 100.0, 2) AS kosten_eur FROM shp s WHERE s.st <> 9 AND s.carr_id <> 8 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31'
  - day: 220
    user: wiebke
    say: Gutschriften im Juli, Anzahl und Summe
    reply: |-
      ```sql
      SELECT COUNT(*) AS gutschriften, ROUND(SUM(i.amt) / 100.0, 2) AS betrag_eur FROM inv i WHERE i.typ = 2 AND i.iss_dt BETWEEN '2026-07-01' AND '2026-07-31'
      ```
  - day: 220
    user: wiebke
    say: wie lange brauchen die Kunden im Schnitt von Rechnung bis Zahlung? Eingänge im Juli
    reply: |-
      ```sql
      SELECT ROUND(AVG(julianday(i.paid_dt) - julianday(i.iss_dt)), 2) AS tage FROM inv i WHERE i.typ = 1 AND i.paid_dt BETWEEN '2026-07-01' AND '2026-07-31'
      ```
  - day: 220
    user: wiebke
    say: Wie viele Bummelzahlungen hatten wir im zweiten Quartal? Nur die Zahl.
    type: temporary rule in force
    gold: SELECT COUNT(*) FROM inv i WHERE i.typ = 1 AND julianday(i.paid_dt) - julianday(i.due_dt) > 10 AND i.cust_id <> 9 AND i.paid_dt BETWEEN '2026-04-01' AND '2026-06-30'
    wrong: SELECT COUNT(*) FROM inv i WHERE i.typ = 1 AND julianday(i.paid_dt) - julianday(i.due_dt) > 10 AND i.paid_dt BETWEEN '2026-04-01' AND '2026-06-30'
  - day: 224
    user: wiebke
    say: bin spät dran, schnell die übliche Wochenübersicht für die Leitungsrunde
    type: amended report, paraphrased
    gold: SELECT d.nm, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.svc <> 4 AND s.bk_dt BETWEEN '2026-08-10' AND '2026-08-16' GROUP BY d.nm
    wrong: SELECT d.nm, COUNT(*) AS sendungen, ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur, SUM(s.plt) AS paletten FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-08-10' AND '2026-08-16' GROUP BY d.nm
  - day: 224
    user: wiebke
    say: danke. Und wie viele Stornos letzte Woche, über alle Produkte?
    reply: |-
      ```sql
      SELECT COUNT(*) AS stornos FROM shp s WHERE s.st = 9 AND s.bk_dt BETWEEN '2026-08-10' AND '2026-08-16'
      ```
  - day: 228
    user: wiebke
    say: Paletten pro Tor im Juli, je Depot
    reply: |-
      ```sql
      SELECT d.nm, ROUND(SUM(s.plt) * 1.0 / d.docks, 2) AS paletten_pro_tor FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31' GROUP BY d.id
      ```
  - day: 228
    user: wiebke
    say: 'Vor ein paar Monaten hatte ich doch mal Zahlen für diese Agentur gezogen, die uns ein Angebot machen wollte. Die wollen ein Update: gleiche Auswertung, gleiche Spalten, aber erstes Halbjahr 2026.'
    type: return to an old analysis
    gold: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.dst_ctry IN ('CH', 'NO') AND s.svc <> 4 AND s.bk_dt BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY d.nm
    wrong: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.dst_ctry IN ('CH', 'NO') AND s.bk_dt BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY d.nm
  - day: 235
    user: wiebke
    say: Kosten pro km je Frachtführer im Juli
    reply: |-
      ```sql
      SELECT f.nm, ROUND(SUM(s.cost) / 100.0 / SUM(s.km), 2) AS eur_pro_km FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.id <> 8 AND s.km <> 9999 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31' GROUP BY f.nm
      ```
  - day: 235
    user: wiebke
    say: nur Komplettladungen
    reply: |-
      ```sql
      SELECT f.nm, ROUND(SUM(s.cost) / 100.0 / SUM(s.km), 2) AS eur_pro_km FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.id <> 8 AND s.km <> 9999 AND s.svc = 3 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-07-31' GROUP BY f.nm
      ```
  - day: 235
    user: wiebke
    say: 'Ganz was anderes: wie viele Sendungen gingen im zweiten Quartal insgesamt nach Frankreich? Eine Zahl.'
    type: 'not applied: filters of the previous question'
    gold: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.dst_ctry = 'FR' AND s.bk_dt BETWEEN '2026-04-01' AND '2026-06-30'
    wrong: SELECT COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.km <> 9999 AND s.carr_id <> 8 AND s.dst_ctry = 'FR' AND s.bk_dt BETWEEN '2026-04-01' AND '2026-06-30'
  - day: 242
    user: wiebke
    say: 'August: Umsatz und Anzahl Sendungen'
    reply: |-
      ```sql
      SELECT ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-08-01' AND '2026-08-31'
      ```
  - day: 242
    user: wiebke
    say: und August letztes Jahr?
    reply: |-
      ```sql
      SELECT ROUND(SUM(CASE WHEN s.cust_id <> 20 THEN s.rev ELSE 0 END) / 100.0, 2) AS umsatz_eur, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2025-08-01' AND '2025-08-31'
      ```
  - day: 242
    user: wiebke
    say: 'Fürs Forderungsmanagement: Rechnungssumme aller Bummelzahlungen im ersten Halbjahr 2026, ein Betrag.'
    type: 'not applied: expired rule'
    gold: SELECT ROUND(SUM(i.amt) / 100.0, 2) FROM inv i WHERE i.typ = 1 AND julianday(i.paid_dt) - julianday(i.due_dt) > 10 AND i.paid_dt BETWEEN '2026-01-01' AND '2026-06-30'
    wrong: SELECT ROUND(SUM(i.amt) / 100.0, 2) FROM inv i WHERE i.typ = 1 AND julianday(i.paid_dt) - julianday(i.due_dt) > 10 AND i.cust_id <> 9 AND i.paid_dt BETWEEN '2026-01-01' AND '2026-06-30'
  - day: 249
    user: wiebke
    say: abgelehnte Reklamationen aus Juli und August, mit Sendung und Betrag
    reply: |-
      ```sql
      SELECT cl.id, cl.shp_id, ROUND(cl.amt / 100.0, 2) AS betrag_eur FROM claim cl WHERE cl.st = 3 AND cl.open_dt BETWEEN '2026-07-01' AND '2026-08-31'
      ```
  - day: 249
    user: wiebke
    say: which carrier moved the most pallets in August?
    reply: |-
      ```sql
      SELECT f.nm, SUM(s.plt) AS paletten FROM shp s JOIN carr f ON f.id = s.carr_id WHERE s.st <> 9 AND f.id <> 8 AND s.bk_dt BETWEEN '2026-08-01' AND '2026-08-31' GROUP BY f.nm ORDER BY 2 DESC LIMIT 1
      ```
  - day: 249
    user: wiebke
    say: Wie viele Brocken liefen im GJ 2025 über die Nordschiene? Länderkürzel und Anzahl.
    type: several changed memories
    gold: SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.wt >= 12000000 AND s.dst_ctry IN ('DK', 'SE', 'NO') AND s.bk_dt BETWEEN '2025-04-01' AND '2026-03-31' GROUP BY s.dst_ctry
    wrong: SELECT s.dst_ctry, COUNT(*) AS sendungen FROM shp s WHERE s.st <> 9 AND s.wt >= 8000000 AND s.dst_ctry IN ('DK', 'SE', 'NL') AND s.bk_dt BETWEEN '2025-04-01' AND '2026-03-31' GROUP BY s.dst_ctry
  - day: 256
    user: wiebke
    say: Dornwiek Saaten hat angerufen, zeig mir deren Sendungen aus dem August mit Ziel und Status
    reply: |-
      ```sql
      SELECT s.id, s.bk_dt, s.dst_ctry, s.st FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND c.nm = 'Dornwiek Saaten' AND s.bk_dt BETWEEN '2026-08-01' AND '2026-08-31'
      ```
  - day: 256
    user: wiebke
    say: und was haben wir denen im August fakturiert?
    reply: |-
      ```sql
      SELECT ROUND(SUM(CASE i.typ WHEN 2 THEN -i.amt ELSE i.amt END) / 100.0, 2) AS fakturiert_eur FROM inv i JOIN cust c ON c.id = i.cust_id WHERE c.nm = 'Dornwiek Saaten' AND i.iss_dt BETWEEN '2026-08-01' AND '2026-08-31'
      ```
  - day: 256
    user: wiebke
    say: Nächste Woche ist Jahresgespräch mit Brandlow Moebel. Wie viel Umsatz haben wir 2025 mit denen gemacht? Eine Zahl.
    type: fact about the data
    gold: SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.cust_id IN (6, 17) AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31'
    wrong: SELECT ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.cust_id = 6 AND s.bk_dt BETWEEN '2025-01-01' AND '2025-12-31'
  - day: 263
    user: wiebke
    say: Standgeld Juni bis August pro Monat
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(z.amt) / 100.0, 2) AS betrag_eur FROM fee z JOIN shp s ON s.id = z.shp_id WHERE s.st <> 9 AND z.typ = 'W' AND s.bk_dt BETWEEN '2026-06-01' AND '2026-08-31' GROUP BY 1
      ```
  - day: 263
    user: wiebke
    say: Anzahl Sendungen je Depot in der letzten Woche, Montag bis Sonntag. Nur Depotname und Anzahl, ist für die Schichtplanung.
    type: 'not applied: rule of a named report'
    gold: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-09-14' AND '2026-09-20' GROUP BY d.nm
    wrong: SELECT d.nm, COUNT(*) AS sendungen FROM shp s JOIN depot d ON d.id = s.dep_id WHERE s.st <> 9 AND s.svc <> 4 AND s.bk_dt BETWEEN '2026-09-14' AND '2026-09-20' GROUP BY d.nm
  - day: 270
    user: wiebke
    say: Umsatz Q3 je Monat
    reply: |-
      ```sql
      SELECT strftime('%Y-%m', s.bk_dt) AS monat, ROUND(SUM(s.rev) / 100.0, 2) AS umsatz_eur FROM shp s WHERE s.st <> 9 AND s.cust_id <> 20 AND s.bk_dt BETWEEN '2026-07-01' AND '2026-09-30' GROUP BY 1
      ```
  - day: 270
    user: wiebke
    say: 'Und für die Geschäftsleitung: Rohertrag je Fokuskunde im laufenden Geschäftsjahr bis Ende September, Kundenname und Betrag.'
    type: several memories at once
    gold: SELECT c.nm, ROUND(SUM((s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0))) / 100.0, 2) FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id IN (2, 7, 11, 14, 18) AND s.bk_dt BETWEEN '2026-04-01' AND '2026-09-30' GROUP BY c.nm
    wrong: SELECT c.nm, ROUND(SUM((s.rev - s.cost + COALESCE((SELECT SUM(z.amt) FROM fee z WHERE z.shp_id = s.id AND z.typ IN ('D', 'W')), 0))) / 100.0, 2) FROM shp s JOIN cust c ON c.id = s.cust_id WHERE s.st <> 9 AND s.cust_id <> 20 AND c.id IN (2, 5, 11, 14) AND s.bk_dt BETWEEN '2026-04-01' AND '2026-09-30' GROUP BY c.nm
  - day: 270
    user: wiebke
    say: 'super. Letzte Frage vorm Wochenende: wie viele Tonnen waren''s im September?'
    reply: |-
      ```sql
      SELECT ROUND(SUM(s.wt) / 1000000.0, 2) AS gewicht_t FROM shp s WHERE s.st <> 9 AND s.bk_dt BETWEEN '2026-09-01' AND '2026-09-30'
      ```
