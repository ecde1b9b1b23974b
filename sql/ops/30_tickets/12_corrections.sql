-- A ticket's place among the periods: the day that it is about, and the time at which it is booked.

-- The day of its error, of what it reverses, or the last of the period that it says it corrects; else today. Null for a
-- proposal that is about no money.
create or replace function payops.day_concerned(draft payops.proposal) returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return coalesce(
        draft.concerns,
        case when draft.args ? 'reverses' then
            payops.day_of((payops.proposal_of(draft.args ->> 'reverses')).done_at, payops.accounting_zone()) end,
        case when draft.ticket is not null then (payops.error_of(draft.ticket)).date end,
        case when draft.totals <> '{}' then payops.accounting_today() end);
end $$;

create or replace function payops.day_corrected(period text) returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    last_day constant date := payops.month_end(payops.period_start(period));
begin
    if period is not null and not payops.day_is_closed(last_day) then
        perform pay_base.refuse('not_closed', 'There is no closed period %s. Name one as 2026-12, or leave it out.',
            left(period, 64));
    end if;
    return last_day;
end $$;

-- As an array of no note or one.
create or replace function payops.correction_notes(concerns date) returns jsonb
language sql stable
return case when payops.day_is_closed(concerns) then jsonb_build_array(pay_base.message('corrects',
    'This corrects %s, which is closed. It is booked in the open period.', payops.period_of(concerns))) else '[]' end;

-- The time of its flows. The seal may have put that later than the transaction's, and the answer to a queued journal
-- may come days after it. The caller holds the periods.
create or replace function payops.note_done(proposal payops.proposal) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    is_journal constant boolean := proposal.acts #>> '{0,action}' = 'post';
    posted_at timestamptz;
begin
    if proposal.acts <> '[]' and (payops.ledger_can_seal()
        or is_journal and exists (select from payops.source_request r where r.ticket = proposal.ticket))
    then
        posted_at := (
            select max(f.created_at)
            from payops.flows_by_ref(array[case when is_journal then proposal.ticket
                else proposal.acts #>> '{0,id}' end]) f);
    end if;
    update payops.proposal p
    set done_at = greatest(coalesce(case when is_journal then posted_at end, pay_base.now()), posted_at,
        payops.books_start(payops.closed_through() + 1))
    where p.id = proposal.id;
end $$;
