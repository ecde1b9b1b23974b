-- The stuck records are there to be freed by hand, so no worker may repair them until someone switches that on.
update payops.repair set mode = 'off';
