-- Rows come and go with whole partitions, on two levels. The target's table is a plain one.
-- source
create table sale (id int, year int, cents int, primary key (id, year)) partition by list (year);
create table sale_1 partition of sale for values in (1);
create table sale_2 partition of sale for values in (2) partition by hash (id);
create table sale_2a partition of sale_2 for values with (modulus 2, remainder 0);
create table sale_2b partition of sale_2 for values with (modulus 2, remainder 1);
create table sale_3 partition of sale for values in (3);
insert into sale select i, y, i from generate_series(1, 6) i, generate_series(1, 3) y;
create schema aside;
create table aside.sale_4 (cents int, year int not null, id int not null);
insert into aside.sale_4 values (40, 4, 1), (41, 4, 2);
-- start
-- source
alter table sale attach partition aside.sale_4 for values in (4);
-- expect
select count(*) = 20 from sale;
-- source
update aside.sale_4 set cents = 42 where id = 2;
update sale_2 set cents = 0;
truncate sale_2a;
begin;
alter table sale detach partition sale_1;
alter table sale_1 set schema aside;
commit;
insert into aside.sale_1 values (99, 1, 99);
drop table sale_3;
