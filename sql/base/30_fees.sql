-- The one way in which a fee is computed, for a channel's schedule and for a merchant's. Nothing here divides, so every
-- step is exact, and nothing reads a table, so that the planner folds a schedule's terms into its caller's query.

create or replace function pay_base.minor_unit(decimals integer) returns numeric
language sql immutable parallel safe
return round(0.1 ^ decimals, decimals);

-- `size` is not negative.
create or replace function pay_base.rounded(size numeric, rounding text, decimals integer) returns numeric
language sql immutable parallel safe
return case rounding
    when 'half_up' then round(size, decimals)
    when 'down' then trunc(size, decimals)
    when 'up' then trunc(size, decimals) + sign(size - trunc(size, decimals)) * pay_base.minor_unit(decimals)
    when 'half_even' then case when size - trunc(size, decimals) = 0.5 * pay_base.minor_unit(decimals)
        then 2 * round(size * 0.5, decimals) else round(size, decimals) end
end;

create or replace function pay_base.bounded(size numeric, minimum numeric, cap numeric, decimals integer)
returns numeric language sql immutable parallel safe
return least(round(cap, decimals), greatest(round(minimum, decimals), size));

-- `rate` is in percent. Negative terms are a fee that is given back, which is rounded and bounded by its size. The
-- usual terms have an arm of their own, which spares each of a day's records two operations.
create or replace function pay_base.fee(
    amount numeric, rate numeric, fixed numeric, minimum numeric, cap numeric, rounding text, decimals integer)
returns numeric language sql immutable parallel safe
return case
    when rate >= 0 and fixed = 0 then
        pay_base.bounded(pay_base.rounded(amount * (rate * 0.01), rounding, decimals), minimum, cap, decimals)
    else sign(rate + fixed) * pay_base.bounded(
        pay_base.rounded(amount * (abs(rate) * 0.01) + abs(fixed), rounding, decimals), minimum, cap, decimals)
end;

grant execute on function pay_base.minor_unit, pay_base.rounded, pay_base.bounded, pay_base.fee
    to payops_viewer, pay_owner, pay_app;
