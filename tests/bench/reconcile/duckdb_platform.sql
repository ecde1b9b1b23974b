create view day_record as
from read_csv('day_record.csv', auto_detect = false, header = false, columns = {
    kind: 'text', ref: 'text', paid: 'boolean', amount: 'decimal(18, 2)', fee: 'decimal(18, 2)', currency: 'text'});

create view day_posting as
from read_csv('day_posting.csv', auto_detect = false, header = false,
    columns = {kind: 'text', ref: 'text', amount: 'decimal(18, 2)'});
