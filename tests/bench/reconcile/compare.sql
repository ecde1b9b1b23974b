-- The peers' rules, which PostgreSQL and DuckDB both run: one pass finds the keys that differ, and only those are named.
with odd as materialized (
    select kind, ref, case kind when 'refund' then -1 else 1 end as sign, l.lines, l.amount as theirs, l.total,
        l.fee as their_fee, l.currency as their_currency, r.paid, r.amount as ours, r.fee, r.currency,
        coalesce(p.amount, 0) as posted
    from (
        select kind, ref, count(*) as lines, min(amount) as amount, sum(amount) as total, min(fee) as fee,
            min(currency) as currency
        from line group by kind, ref
    ) l
    full join day_record r using (kind, ref)
    full join (select kind, ref, sum(amount) as amount from day_posting group by kind, ref) p using (kind, ref)
    where (l.lines = 1 and r.paid and l.amount = r.amount and l.fee = r.fee and l.currency = r.currency
        and p.amount = r.amount) is not true
)
select kind, ref, 'duplicate' as type, sign * (total - theirs) as difference from odd where lines > 1
union all
select kind, ref, 'platform_missing', sign * theirs from odd where lines > 0 and paid is null
union all
select kind, ref, 'status_mismatch', sign * theirs from odd where lines > 0 and not paid
union all
select kind, ref, 'pool', -sign * ours from odd where lines is null and paid
union all
select kind, ref, 'currency_mismatch', 0 from odd where paid and currency <> their_currency
union all
select kind, ref, case when ours < theirs then 'platform_amount_low' else 'platform_amount_high' end, sign * (theirs - ours)
from odd where paid and currency = their_currency and ours <> theirs
union all
select kind, ref, 'fee_mismatch', fee - their_fee from odd where paid and currency = their_currency and fee <> their_fee
union all
select kind, ref, 'ledger_mismatch', sign * (case when paid then ours else 0 end - posted)
from odd where case when paid then ours else 0 end <> posted
