-- A child refers to a unique column that is not the key, and that column changes.
-- both
create table country (id int primary key, code text not null unique);
create table city (id int primary key, code text not null references country (code) on update cascade);
create table port (id int primary key, code text not null references country (code));
-- source
insert into country values (1, 'CS'), (2, 'BU');
insert into city values (1, 'CS');
insert into port values (1, 'BU');
-- start
-- source
update country set code = 'CZ' where id = 1;
with p as (update port set code = 'MM') update country set code = 'MM' where id = 2;
