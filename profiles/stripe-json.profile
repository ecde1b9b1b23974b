[profile]
about = Stripe balance transactions from the API: a list, one object, or JSON Lines
format = json
records = data
more = has_more
units = minor
decimals = ISK 2, UGX 2, MGA 0

[columns]
kind = reporting_category
order_no = source.metadata.order_no
channel_ref = source | source.id | id
amount = amount
currency = currency
fee = fee
occurred_at = created

# The keys under source are there only if the list was fetched with data.source expanded.
[payment, reversal]
channel_ref = source.payment_intent | source | source.id | id

[payment]
buyer_amount = source.amount_captured | source.amount
buyer_currency = source.currency

[refund]
refund_no = source.metadata.refund_no
amount = -amount
buyer_amount = source.amount
buyer_currency = source.currency

[kinds]
payment = charge
refund = refund
reversal = charge_failure
dispute = dispute, dispute_reversal
payout = payout, payout_reversal, topup, topup_reversal
fee = fee, network_cost
other = *
