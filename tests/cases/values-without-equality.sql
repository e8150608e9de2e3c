-- Each update changes a value to one that `=` takes for the same, or that has no `=`.
-- source
create type pair as (n numeric, note text);
create domain amount as numeric;
create table v (id int primary key, n numeric, f float8, i interval, c bpchar, jb jsonb, x xml, p point, b box,
  a numeric[], r numrange, pair pair, d amount);
insert into v select i, 1.0, 0, '1 day', 'a', '1.0', '<a/>', '(0,0)', '(1,4),(0,0)', '{1.0}', '[1.0,2)', null, 1.0
  from generate_series(1, 12) i;
-- start
-- source
update v set n = 1.00 where id = 1;
update v set f = '-0' where id = 2;
update v set i = '24 hours' where id = 3;
update v set c = 'a ' where id = 4;
update v set jb = '1.00' where id = 5;
update v set x = '<a></a>text' where id = 6;
update v set p = '(0,1e-9)' where id = 7;
update v set b = '(2,2),(0,0)' where id = 8;
update v set a = '{1.00}' where id = 9;
update v set r = '[1.00,2)' where id = 10;
update v set pair = '(,)' where id = 11;
update v set d = 1.00 where id = 12;
