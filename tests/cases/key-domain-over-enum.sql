-- A domain over an enum has no = of its own, and can be a key all the same.
-- both
create type letter as enum ('a', 'b', 'c');
create domain initial as letter;
create table item (k initial primary key, n int);
-- source
insert into item values ('a', 1), ('b', 2);
-- start
-- source
update item set n = 3 where k::text = 'a';
update item set k = 'c' where k::text = 'b';
