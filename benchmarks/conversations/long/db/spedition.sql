-- An invented freight forwarder. All rows are generated deterministically.
CREATE TABLE cust (id INTEGER PRIMARY KEY, nm TEXT, ctry TEXT, seg INTEGER, rep TEXT);
CREATE TABLE carr (id INTEGER PRIMARY KEY, nm TEXT, ctry TEXT);
CREATE TABLE depot (id INTEGER PRIMARY KEY, nm TEXT, docks INTEGER);
CREATE TABLE shp (id INTEGER PRIMARY KEY, cust_id INTEGER REFERENCES cust(id), carr_id INTEGER REFERENCES carr(id), dep_id INTEGER REFERENCES depot(id), dst_ctry TEXT, svc INTEGER, st INTEGER, bk_dt TEXT, eta TEXT, dlv_dt TEXT, wt INTEGER, plt INTEGER, km INTEGER, rev INTEGER, cost INTEGER);
CREATE TABLE fee (id INTEGER PRIMARY KEY, shp_id INTEGER REFERENCES shp(id), typ TEXT, amt INTEGER);
CREATE TABLE inv (id INTEGER PRIMARY KEY, cust_id INTEGER REFERENCES cust(id), typ INTEGER, iss_dt TEXT, due_dt TEXT, paid_dt TEXT, amt INTEGER);
CREATE TABLE claim (id INTEGER PRIMARY KEY, shp_id INTEGER REFERENCES shp(id), rsn INTEGER, st INTEGER, open_dt TEXT, amt INTEGER);

INSERT INTO cust VALUES
(1,'Ahlvers Papier','DE',1,'Oltmann'),(2,'Korvath Maschinenbau','DE',1,'Yilmaz'),(3,'Lindqvar Outdoor','SE',2,'Prell'),
(4,'Tessmar Getraenke','DE',3,'Oltmann'),(5,'Velbrink Chemie','NL',1,'Yilmaz'),(6,'Brandlow Moebel','DE',2,'Prell'),
(7,'Ostrand Keramik','DE',1,'Oltmann'),(8,'Murnegg Holz','AT',1,'Yilmaz'),(9,'Quellrath Baustoffe','DE',2,'Prell'),
(10,'Zindlach Feinkost','CH',3,'Oltmann'),(11,'Harnfeld Elektro','DE',2,'Yilmaz'),(12,'Polvera Textil','PL',2,'Prell'),
(13,'Dornwiek Saaten','DE',3,'Oltmann'),(14,'Sarnbeck Pumpen','DE',1,'Yilmaz'),(15,'Elmgaard Leuchten','DK',2,'Prell'),
(16,'Rauvental Kaffee','DE',3,'Oltmann'),(17,'BLM Wohnwelt','DE',2,'Prell'),(18,'Fennrich Kabel','DE',1,'Yilmaz'),
(19,'Isselmoor Glas','NL',1,'Oltmann'),(20,'WKS Service','DE',2,'Prell');
INSERT INTO carr VALUES
(1,'Trelkamp Transporte','DE'),(2,'Wisbor Trans','PL'),(3,'Van Oorsel Cargo','NL'),(4,'Gamsleit Logistik','AT'),
(5,'Nordrup Fragt','DK'),(6,'Hollerich Fernverkehr','DE'),(7,'Baltrava Linija','LT'),(8,'Weserblau Fracht','DE');
INSERT INTO depot VALUES (1,'Bremen',18),(2,'Duisburg',24),(3,'Leipzig',12),(4,'Kassel',10),(5,'Ulm',8);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<6690),
h AS (SELECT i, date('2025-01-01','+'||((i-1)/10)||' days') bk,
  (i*i*7919+i*104729)%1000003 a, (i*i*15733+i*611953+17)%999983 b,
  (i*i*32452+i*86028+5)%999979 c, (i*i*49979+i*27644+91)%1000033 d FROM n),
x AS (SELECT *, CAST(substr('1111222334',b%10+1,1) AS INTEGER) svc, 80+c%1150 dist,
  date(bk,'+'||(2+d%4)||' days') eta FROM h),
y AS (SELECT *, CASE svc WHEN 1 THEN 40000+d*2 WHEN 2 THEN 2500000+d*8 WHEN 3 THEN 7000000+d*17 ELSE 5000+d/2 END wt,
  4000+dist*CASE svc WHEN 1 THEN 24 WHEN 2 THEN 85 WHEN 3 THEN 160 ELSE 60 END+a%9000 rev,
  date(eta,(CAST(substr('01111111111122334567',c/1150%20+1,1) AS INTEGER)-1)||' days') dlv FROM x),
z AS (SELECT *, CASE WHEN b/10%15=0 THEN 9 WHEN dlv>'2026-10-31' OR b/10%83=1 THEN 2 ELSE 4 END st FROM y)
INSERT INTO shp SELECT i, min(a%22+1,20), b/1000%8+1, CAST(substr('112223345412',a/22%12+1,1) AS INTEGER),
  substr('DEDEDEDENLATCHPLDKSENOFR',a/300%12*2+1,2), svc, st, bk, eta,
  CASE st WHEN 4 THEN dlv ELSE '1900-01-01' END, wt, 1+wt/750000,
  CASE WHEN d/4%14=0 THEN 9999 ELSE dist END, rev, rev*(68+d/56%36)/100 FROM z;

WITH t(typ,m,r) AS (VALUES ('D',2,0),('M',3,1),('W',7,2),('Z',1,0))
INSERT INTO fee (shp_id,typ,amt)
SELECT s.id, t.typ, CASE t.typ WHEN 'D' THEN s.rev*6/100 WHEN 'M' THEN 900+s.rev/14 WHEN 'W' THEN 3500*(1+s.wt%4) ELSE 4500+s.cost%9000 END
FROM shp s, t WHERE s.st<>9 AND (s.rev+s.id)%t.m=t.r AND (t.typ<>'Z' OR s.dst_ctry IN ('CH','NO')) ORDER BY s.id, t.typ;

WITH w AS (SELECT cust_id, date(bk_dt,'weekday 5') iss, SUM(rev) amt FROM shp WHERE st<>9 AND cust_id<>20 GROUP BY 1,2),
p AS (SELECT *, date(iss,'+'||(18+amt/7%36)||' days') pd FROM w WHERE iss<='2026-10-31')
INSERT INTO inv (cust_id,typ,iss_dt,due_dt,paid_dt,amt)
SELECT cust_id, 1, iss, date(iss,'+30 days'), CASE WHEN pd<='2026-10-31' AND amt%29<>0 THEN pd END, amt FROM p ORDER BY iss, cust_id;
INSERT INTO inv (cust_id,typ,iss_dt,due_dt,paid_dt,amt)
SELECT cust_id, 2, date(iss_dt,'+4 days'), NULL, NULL, amt/5 FROM inv WHERE amt%9=0 AND iss_dt<='2026-10-27' ORDER BY id;

INSERT INTO claim (shp_id,rsn,st,open_dt,amt)
SELECT id, 1+wt/7%3, CAST(substr('12223',cost%5+1,1) AS INTEGER), date(dlv_dt,'+'||(1+id%6)||' days'), 5000+(wt+rev*7)%180000
FROM shp WHERE st=4 AND (wt+id)%11=0 AND dlv_dt<='2026-10-25' ORDER BY id;
