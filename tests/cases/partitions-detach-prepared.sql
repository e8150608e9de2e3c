-- The source detaches a partition that the target has too. A new row of its range goes to the default one there.
-- both
create table sale (id int, year int, primary key (id, year)) partition by list (year);
create table sale_1 partition of sale for values in (1);
create table sale_rest partition of sale default;
create table refund (id int primary key, year int, foreign key (id, year) references sale);
-- source
insert into sale values (1, 1), (2, 2);
-- start
-- stop
-- source
alter table sale detach partition sale_1;
insert into sale_1 values (3, 7);
insert into sale values (4, 1), (5, 1);
insert into refund values (4, 1);
-- start
