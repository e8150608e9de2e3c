-- name: as_date
case when {{value}} = {{value}}::date then {{value}}::date::text else {{value}}::text end

-- name: is_exact
({{text}} is null or {{same}} or rowcast.refuse('22000', {{reason|literal}}))
