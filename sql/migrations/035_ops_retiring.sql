-- A channel can go out of use.
alter table payops.channel add retired_after date;
comment on column payops.channel.retired_after is 'The last day for which a statement is awaited; null while in use.';

drop function if exists payops.answer_doubt(jsonb, payops.channel_answer);
