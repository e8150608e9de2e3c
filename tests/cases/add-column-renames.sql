-- The key column is renamed, a column before it is dropped, and two others swap names.
-- both
create table person (junk int, id int primary key, first text, last text);
-- source
insert into person values (0, 1, 'Ada', 'Byron'), (0, 2, 'Alan', 'Turing');
-- start
-- stop
-- source
alter table person rename id to person_id;
update person set first = 'Augusta' where person_id = 1;
alter table person drop column junk;
delete from person where person_id = 2;
alter table person rename first to spare;
alter table person rename last to first;
alter table person rename spare to last;
insert into person values (3, 'Grace', 'Hopper');
-- start
