-- Rowcast creates the tables. Names are as long as can be, differ only in case, or look like its own.
-- source
create type "a ""type"".x" as enum ('it''s', '\');
create table "t.*, x:y?" ("{{name}}" int primary key, "$$" "a ""type"".x", "back\slash" text, "new
line" text, " " text);
create table "Twin" ("Id" int, id int, primary key ("Id", id));
create table twin (new int primary key, old int, excluded int, t int, s int, key int, "row" int, "tg_op" int);
create table "ééééééééééééééééééééééééééééééé1" ("ééééééééééééééééééééééééééééééé1" int primary key);
create table "ééééééééééééééééééééééééééééééé2" (like "ééééééééééééééééééééééééééééééé1" including all);
insert into "t.*, x:y?" values (1, 'it''s', 'a', 'b', 'c');
insert into "Twin" values (1, 2);
insert into twin values (1, 2, 3, 4, 5, 6, 7, 8);
insert into "ééééééééééééééééééééééééééééééé1" values (1);
-- start
-- source
update "t.*, x:y?" set "{{name}}" = 2, "$$" = '\';
update "Twin" set "Id" = 2, id = 1;
update twin set new = old, old = new;
insert into "ééééééééééééééééééééééééééééééé2" values (2);
delete from "ééééééééééééééééééééééééééééééé1";
