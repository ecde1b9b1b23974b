[profile]
about = Alipay merchant bill: the zip, or one of its detail files
encoding = GB18030
currency = CNY
zone = +08:00
quoted = false
starts_with = #支付宝业务明细查询
skip = #

[columns]
kind = 业务类型
order_no = 商户订单号
channel_ref = 支付宝交易号
amount = 订单金额（元）
fee = -服务费（元）
occurred_at = 完成时间

[refund]
refund_no = 退款批次号/请求号
amount = -订单金额（元）

[kinds]
payment = 交易
refund = 退款

[total 交易合计 笔]
pattern = ^#交易合计：(\d+)笔
kinds = payment

[total 交易合计 商家实收]
pattern = ^#交易合计：.*?商家实收共(.+?)元
kinds = payment
sum = 商家实收（元）

[total 退款合计 笔]
pattern = ^#退款合计：(\d+)笔
kinds = refund

[total 退款合计 商家实收]
pattern = ^#退款合计：.*?商家实收(?:退款)?共(.+?)元
kinds = refund
sum = 商家实收（元）
