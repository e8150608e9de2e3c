-- name: would_cascade
set local enable_nestloop = off;
select exists (select from {{rows}} t
               where {{own}} and {{referred}}
                 and {{identity}} in (select rowcast_identity from pg_temp.rowcast_delta
                                      where rowcast_action = 'D'))

-- TRUNCATE would show older snapshots an empty table. The lock keeps out writers alone. A row that
-- the table's settings keep goes too if it comes again.
-- name: empty
lock table {{rows}} in share row exclusive mode;
set local enable_nestloop = off;
delete from {{rows}} t where {{own}} and {{inside}} and {{purgeable}};
delete from {{rows}} t
where {{own}} and {{inside}}
  and {{identity}} in (select rowcast_identity from pg_temp.rowcast_delta
                       where rowcast_action in ('U', 'R'));

-- name: reload
insert into {{table}} ({{columns}}) overriding system value
select {{values}} from pg_temp.rowcast_delta d
where rowcast_step >= $1 and rowcast_step < $2 and rowcast_action in ('I', 'U', 'R')
  and rowcast_fault is null

-- name: note_fault
update pg_temp.rowcast_delta set rowcast_fault = $2 where rowcast_step = $1

-- name: mark_reloaded
update pg_temp.rowcast_delta set rowcast_done = true where rowcast_fault is null
