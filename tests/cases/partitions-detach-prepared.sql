-- The source detaches a partition that the target has too. It goes on as a table of its own.
-- both
create table sale (id int, year int, primary key (id, year)) partition by list (year);
create table sale_1 partition of sale for values in (1);
create table sale_2 partition of sale for values in (2);
-- source
insert into sale values (1, 1), (2, 2);
-- start
-- source
alter table sale detach partition sale_1;
insert into sale_1 values (3, 7);
insert into sale values (4, 2);
