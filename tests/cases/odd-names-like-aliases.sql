-- Columns and tables that are named like the aliases in Rowcast's own statements.
-- source
create table t (key int primary key, t int, s int, i int, d int, k int, p int, c int, place int,
                number int, side int, verdict int, pairs int, "time" int, size int, c0 int);
create table s (s text primary key, t text, key text);
insert into t (key, t, s, place) values (1, 1, 1, 1), (2, 2, 2, 2);
insert into s values ('a', 'b', 'c');
-- start
-- source
update t set i = 3, verdict = 4;
delete from t where key = 1;
update s set s = 'z';
