-- The stale copy has rows that hold the unique values of true rows, and children of stale parents.
-- both
create table country (id int primary key, code text not null unique);
create table city (id int primary key, country_id int not null references country);
-- source
insert into country values (1, 'CZ'), (2, 'NO'), (3, 'SK');
insert into city values (1, 1), (2, 3);
-- target
insert into country values (1, 'NO'), (2, 'CZ'), (9, 'SK'), (8, 'AT');
insert into city values (1, 9), (7, 8);
-- start
