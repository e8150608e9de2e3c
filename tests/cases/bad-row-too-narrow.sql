-- A narrower column would round or cut some values. Those rows wait until it is widened.
-- source
create table quote (id int primary key, price numeric, at timestamptz, code text);
-- target
create table quote (id int primary key, price numeric(6, 2), at timestamptz(0), code varchar(3));
-- start
-- source
insert into quote values (1, 1.25, '2026-01-01', 'abc'), (2, 1.255, '2026-01-01', 'abc'),
  (3, 1.25, '2026-01-01 00:00:00.5', 'abc'), (4, 1.25, '2026-01-01', 'abc  ');
-- expect
select array_agg(id) = '{1}' and (select count(*) = 3 from rowcast.parked) from quote;
-- target
alter table quote alter price type numeric, alter at type timestamptz, alter code type text;
