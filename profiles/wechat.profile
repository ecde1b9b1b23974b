[profile]
about = WeChat Pay trade bill: ALL, SUCCESS or REFUND, in the current or an older layout
currency = CNY
zone = +08:00
# Commas in free text are escaped away, and since each value follows a backtick, no quote of its own opens a cell.
prefix = `
no_id = 0
optional = currency
empty_day = No Bill Exist|NO_STATEMENT_EXIST

[columns]
kind = 交易状态
order_no = 商户订单号
channel_ref = 微信订单号
# Not 应结订单金额, which leaves out coupons that the merchant did not fund.
amount = 订单金额 | 总金额
currency = 货币种类
fee = 手续费
occurred_at = 交易时间

[refund]
status = 退款状态
refund_no = 商户退款单号
channel_ref = 微信退款单号
amount = 申请退款金额 | 退款金额
# In a REFUND bill, 交易时间 is the time of the original payment.
occurred_at = 退款申请时间 | 交易时间

[reversal]
amount = -订单金额 | -总金额

[kinds]
payment = SUCCESS
refund = REFUND
reversal = REVOKED

[statuses]
success = SUCCESS
pending = PROCESSING
failed = FAIL, CHANGE

[coverage]
payments = without 退款申请时间
refunds = with 商户退款单号

[summary]
总交易单数 = rows
应结订单总金额 | 总交易额 = 应结订单金额 | 总金额
退款总金额 | 总退款金额 = 退款金额
手续费总金额 = 手续费
订单总金额 = 订单金额
申请退款总金额 = 申请退款金额
