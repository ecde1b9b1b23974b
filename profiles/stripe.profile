[profile]
about = Stripe's itemized balance or payout report (CSV)
optional = order_no, refund_no, fee, buyer_amount, buyer_currency, occurred_at, occurred_at_utc

[columns]
kind = reporting_category
order_no = payment_metadata[order_no]
channel_ref = source_id | balance_transaction_id
amount = gross
currency = currency
fee = fee
buyer_amount = customer_facing_amount
buyer_currency = customer_facing_currency
occurred_at_utc = created_utc
occurred_at = created

[payment, reversal]
channel_ref = payment_intent_id | charge_id | source_id | balance_transaction_id

[refund]
refund_no = refund_metadata[refund_no]
channel_ref = refund_id | source_id | balance_transaction_id
amount = -gross

[kinds]
payment = charge
refund = refund
reversal = charge_failure
dispute = dispute, dispute_reversal
payout = payout, payout_reversal, topup, topup_reversal
fee = fee, network_cost
other = *
