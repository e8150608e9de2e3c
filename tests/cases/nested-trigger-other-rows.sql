-- The application's triggers change the key, skip a row, write another table, and run at commit.
-- both
create table entry (id int primary key, amount int);
create table total (id int primary key, amount int);
-- source
create function adjust() returns trigger language plpgsql as
  $$ begin new.id := new.id + 100; return case when new.amount <> 0 then new end; end $$;
create trigger adjust before insert on entry for each row execute function adjust();
create function add_up() returns trigger language plpgsql as
  $$ begin update total set amount = amount + new.amount; return null; end $$;
create constraint trigger add_up after insert on entry initially deferred for each row execute function add_up();
insert into total values (1, 0);
-- start
-- source
insert into entry values (1, 5), (2, 0), (3, 7);
