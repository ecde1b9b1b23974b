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

-- `rate` is in percent. Negative terms are a fee that is given back, which is rounded and bounded by its size.
create or replace function pay_base.fee(
    amount numeric, rate numeric, fixed numeric, minimum numeric, cap numeric, rounding text, decimals integer)
returns numeric language sql immutable parallel safe
return case when rate < 0 or fixed < 0 then -1 else 1 end * least(round(cap, decimals), greatest(
    round(minimum, decimals), pay_base.rounded(amount * (abs(rate) * 0.01) + abs(fixed), rounding, decimals)));

grant execute on function pay_base.minor_unit, pay_base.rounded, pay_base.fee to payops_viewer, pay_owner, pay_app;
