-- A key changes to another spelling that compares as equal.
-- both
create table rate (value numeric primary key, n int);
create table delay (span interval primary key, n int);
-- source
insert into rate values (1.0, 1);
insert into delay values ('1 day', 1);
-- start
-- source
update rate set value = 1.00;
update delay set span = '24 hours';
