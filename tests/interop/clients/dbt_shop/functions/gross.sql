select round(net * (1 + vat::numeric), 2)
