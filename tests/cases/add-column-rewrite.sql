-- ALTER ... USING changes every value, keeps the type and fires no trigger.
-- both
create table price (id int primary key, cents int);
-- source
insert into price values (1, 1), (2, 2);
-- start
-- source
alter table price alter column cents type int using cents * 100;
