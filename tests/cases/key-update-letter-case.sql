-- A key changes its letter case, under a collation that ignores case.
-- both
create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
create table tag (name text collate blind primary key, n int);
-- source
insert into tag values ('a', 1), ('b', 2);
-- start
-- source
update tag set name = 'A' where name = 'a';
