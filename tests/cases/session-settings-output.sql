-- Settings that change how other key types print, as defaults of both databases and of a session.
-- both
create table k (b bytea, i interval, t timestamp, r daterange, f real[], note text, primary key (b, i, t, r, f));
do $$ declare setting text; begin
  foreach setting in array array['bytea_output = escape', 'intervalstyle = sql_standard', 'datestyle = german',
    'timezone = ''America/St_Johns''', 'extra_float_digits = -5', 'array_nulls = off', 'xmloption = document',
    'standard_conforming_strings = off', 'default_transaction_isolation = serializable']
  loop execute format('alter database %I set %s', current_database(), setting); end loop;
end $$;
-- source
insert into k values (decode('005cff', 'hex'), make_interval(0, 0, 0, -1, 2), make_date(2026, 4, 3),
  daterange(make_date(2026, 4, 3), null), array[1 / 3::real, null], 'loaded');
-- start
-- source
set intervalstyle = iso_8601; set datestyle = 'postgres, mdy'; set client_encoding = latin1;
update k set i = -i, t = t + interval '1 day', note = 'moved';
