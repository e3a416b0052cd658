SELECT count(*), avg(device.width) FROM messages WHERE device.place.latitude > 45
