-- A column is dropped and one of the same name is added. Its old values must not come back.
-- both
create table item (id int primary key, note text, must int not null);
-- source
insert into item values (1, 'old', 1), (2, 'old', 2);
-- start
-- source
alter table item drop column note;
alter table item drop column must;
alter table item add column note text;
insert into item values (3, 'new');
