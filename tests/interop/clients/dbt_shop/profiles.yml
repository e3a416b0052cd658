shop:
  target: test
  outputs:
    test:
      type: "{{ env_var('SHOP_ADAPTER') }}"
      host: 127.0.0.1
      port: "{{ env_var('SHOP_PORT') | int }}"
      user: tester
      password: ""
      dbname: "{{ env_var('SHOP_DATABASE') }}"
      schema: marts
      threads: 4
