-- An alert for fees that stay unbooked.

insert into payops.alert_kind values ('unbooked_fees', 'warning', 'payops.check_unbooked_fees');
update payops.setting
set shape = (select format('^(none|(%1$s)(, *(%1$s))*)$', string_agg(kind, '|')) from payops.alert_kind)
where name = 'alerts_off';

drop function if exists payops.store_unbooked(text, text, text[], payops.record_fact[], payops.record_line[]);
-- Its new query finds the same on the days that are summarised, and a reader that is new has none counted again.
drop function if exists payops.fees_charged_again(timestamptz, timestamptz);
