-- name: choose_scans
select set_config('enable_bitmapscan', $1, true), set_config('enable_indexscan', $2, true)
