-- An invented chain of veterinary clinics. All rows are generated deterministically.
CREATE TABLE site (id INTEGER PRIMARY KEY, nm TEXT, rgn TEXT, opened TEXT, rooms INTEGER);
CREATE TABLE staff (id INTEGER PRIMARY KEY, nm TEXT, rl INTEGER, site_id INTEGER REFERENCES site(id), fte REAL);
CREATE TABLE client (id INTEGER PRIMARY KEY, nm TEXT, seg TEXT, home_site INTEGER REFERENCES site(id), joined TEXT, email TEXT, mk INTEGER);
CREATE TABLE pet (id INTEGER PRIMARY KEY, client_id INTEGER REFERENCES client(id), nm TEXT, sp INTEGER, sex TEXT, dob TEXT, chip TEXT);
CREATE TABLE appt (id INTEGER PRIMARY KEY, pet_id INTEGER REFERENCES pet(id), site_id INTEGER REFERENCES site(id), staff_id INTEGER REFERENCES staff(id), dt DATE, hr INTEGER, typ TEXT, st INTEGER, chan TEXT, mins INTEGER, wait INTEGER, sat INTEGER);
CREATE TABLE item (id INTEGER PRIMARY KEY, nm TEXT, cat TEXT, price INTEGER, cost INTEGER);
CREATE TABLE chg (id INTEGER PRIMARY KEY, appt_id INTEGER REFERENCES appt(id), item_id INTEGER REFERENCES item(id), qty INTEGER, amt INTEGER, disc INTEGER, flg TEXT);
CREATE TABLE pay (id INTEGER PRIMARY KEY, appt_id INTEGER REFERENCES appt(id), dt DATE, amt INTEGER, mth TEXT);

INSERT INTO site VALUES
(1,'Alder Park','North','2011-04-04',5),(2,'Brookmere','North','2014-09-15',3),(3,'Cinder Hill','East','2016-02-01',4),
(4,'Dunwick','East','2019-06-10',3),(5,'Elmstow','South','2021-03-22',4),(6,'Foxhollow','South','2023-10-02',2);

INSERT INTO staff VALUES
(1,'Imke Tarrow',1,1,1),(2,'Osric Vane',1,1,0.8),(3,'Lulu Penhale',2,1,1),
(4,'Davin Okoro',1,2,1),(5,'Mirel Ashby',1,2,0.6),(6,'Tam Rudge',2,2,1),
(7,'Sunniva Holt',1,3,1),(8,'Kaspar Imrie',1,3,1),(9,'Bea Lathom',2,3,0.5),
(10,'Noor Halcott',1,4,0.8),(11,'Emeric Sayle',1,4,1),(12,'Pip Garside',2,4,0.8),
(13,'Yara Thorne',1,5,1),(14,'Anselm Birk',1,5,1),(15,'Cleo Marrin',2,5,1),
(16,'Rafe Dunmore',1,6,1),(17,'Ottilie Kemp',1,6,0.6),(18,'Jun Weller',2,6,0.8),
(19,'Hollis Crane',1,1,0.4),(20,'Zofia Quill',1,3,0.6),(21,'Bram Tolley',1,5,0.4),(22,'Ines Farrow',1,2,0.5);

INSERT INTO item VALUES
(1,'Consultation','S',6250,2100),(2,'Vaccination','S',4875,1730),(3,'Surgery','S',58900,27400),(4,'Dental procedure','S',31450,13900),
(5,'Emergency exam','S',16500,7150),(6,'Recheck','S',2925,1500),(7,'Comfort care consult','S',8800,3900),
(8,'Antibiotic course','M',3420,1385),(9,'Pain relief','M',2165,790),(10,'Flea and tick','M',2890,1510),(11,'Wormer','M',1245,480),(12,'Ear drops','M',1830,655),
(13,'Blood panel','L',9640,4420),(14,'Urinalysis','L',3775,1260),(15,'X-ray','L',12800,4950),
(16,'Renal diet','F',5490,3980),(17,'Weight control diet','F',4615,3370),(18,'Recovery diet','F',1995,1340);

WITH RECURSIVE n(i,x) AS (SELECT 1,918273645 UNION ALL SELECT i+1,x*48271%2147483647 FROM n WHERE i<620)
INSERT INTO client SELECT i,
 trim(substr('Ada  Boris Cora Dov  Edie Finn Greta Hugo Isla Jory Kit  Lena Milo Nell Omar Pia  Quin Rosa Saul Tess ',
  1+(i%20)*5+(i%20>1)+(i%20>6),5))||' '||
 trim(substr('Ash  BrackCold Dray Fen  Gold Hart Kirk ',1+(i/20%8)*5,5))||trim(substr('by   well ford stone',1+(i/160)*5,5)),
 CASE WHEN x%101<6 THEN 'Z' WHEN x%101<13 THEN 'R' WHEN x%101<40 THEN 'P' ELSE 'N' END,
 1+x%103%6,
 CASE WHEN i<=400 THEN date('2024-12-31','-'||(x%430)||' days') ELSE date('2025-01-01','+'||((i-400)*3)||' days') END,
 CASE WHEN x%107<13 THEN 'none@clinic.invalid' ELSE 'owner'||i||'@mail.example' END,
 x%109<24 FROM n;

WITH RECURSIVE n(i,x) AS (SELECT 1,564738291 UNION ALL SELECT i+1,x*48271%2147483647 FROM n WHERE i<920)
INSERT INTO pet SELECT i,CASE WHEN i<=300 THEN 1+x%397 ELSE i-300 END,
 trim(substr('Biscuit Mabel   Ziggy   Pepper  Otis    Nutmeg  Juno    Waffle  Clover  Moss    Tango   Pickle  Fig     ',1+(x%13)*8,8)),
 CASE WHEN x%101<42 THEN 1 WHEN x%101<74 THEN 2 WHEN x%101<83 THEN 3 WHEN x%101<89 THEN 4 WHEN x%101<94 THEN 5 WHEN x%101<98 THEN 6 ELSE 9 END,
 CASE WHEN x%103<50 THEN 'F' ELSE 'M' END,
 CASE WHEN x%107<9 THEN '1900-01-01' ELSE date('2024-11-30','-'||(x%4603)||' days') END,
 CASE WHEN x%109<22 THEN NULL ELSE 'CH'||(700000+i*37) END FROM n;

WITH RECURSIVE n(i,x) AS (SELECT 1,192837465 UNION ALL SELECT i+1,x*48271%2147483647 FROM n WHERE i<8028),
b AS (SELECT i,x,(i-1)/12 AS d,1+x%1000003%min(920,700+(i-1)/36) AS pid,
 CASE WHEN x%101<34 THEN 'C' WHEN x%101<55 THEN 'V' WHEN x%101<64 THEN 'S' WHEN x%101<73 THEN 'D' WHEN x%101<83 THEN 'E' WHEN x%101<95 THEN 'R' ELSE 'P' END AS t,
 CASE WHEN x%103<78 THEN 2 WHEN x%103<87 THEN 5 WHEN x%103<91 THEN 6 ELSE 8 END AS z FROM n),
e AS (SELECT b.*,CASE WHEN x%107<88 THEN c.home_site ELSE 1+x%109%6 END AS sid FROM b JOIN pet p ON p.id=pid JOIN client c ON c.id=p.client_id)
INSERT INTO appt SELECT i,pid,sid,
 CASE WHEN x%113<16 THEN 19+x%113%4 WHEN t IN ('V','R') AND x%127<70 THEN sid*3 ELSE sid*3-1-x%131%2 END,
 date('2025-01-01','+'||d||' days'),8+x%137%11,t,z,
 CASE WHEN x%139<62 THEN 'phone' WHEN x%139<106 THEN 'web' WHEN x%139<126 THEN 'app' ELSE 'desk' END,
 CASE t WHEN 'S' THEN 60 WHEN 'D' THEN 40 WHEN 'P' THEN 40 WHEN 'E' THEN 25 ELSE 10 END+5*(x%149%4),
 CASE WHEN z<>2 THEN NULL WHEN x%151<11 THEN 999 ELSE x%157%(24+sid*2)+(sid=3)*9 END,
 CASE WHEN z<>2 THEN NULL WHEN x%163<48 THEN 0 WHEN t='P' THEN 1+x%167%3 ELSE min(5,2+x%167%5) END FROM e;

WITH k(j) AS (VALUES (0),(1),(2)),
h AS (SELECT a.id,a.typ,j,((a.id*3+j)*(a.id*3+j)*7919+a.pet_id*104729)%1000003 AS x FROM appt a,k WHERE a.st=2),
l AS (SELECT id,j,x,CASE j WHEN 0 THEN instr('CVSDERP',typ) ELSE 8+x%11 END AS it,CASE j WHEN 0 THEN 1 ELSE 1+x%13%3 END AS q FROM h WHERE j=0 OR x%17<8)
INSERT INTO chg SELECT l.id*3+j,l.id,it,q,q*price,CASE WHEN x%19<4 THEN q*price*(1+x%23%3)/10 ELSE 0 END,
 CASE WHEN x%29<2 THEN 'V' WHEN x%29<4 THEN 'M' ELSE 'N' END FROM l JOIN item ON item.id=it;

WITH t AS (SELECT a.id,a.dt,SUM(g.amt-g.disc) AS v,(a.id*a.id*6151+a.pet_id*3571)%1000003 AS x FROM chg g JOIN appt a ON a.id=g.appt_id WHERE g.flg<>'V' GROUP BY a.id),
u AS (SELECT id,v,x,date(dt,'+'||CASE WHEN x%101<18 THEN 10+x%31 WHEN x%101<24 THEN 45 ELSE 0 END||' days') AS pd FROM t WHERE x%37>1)
INSERT INTO pay SELECT id,id,pd,v,CASE WHEN x%101<18 THEN 'I' WHEN x%101<24 THEN 'W' WHEN x%101<36 THEN 'K' ELSE 'C' END FROM u WHERE pd<='2026-10-31';
