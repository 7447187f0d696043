# An entry for kcp-front-proxy's --mapping-file, beside those for /clusters/ and /services/.
# The backend is the controller's --mount-bind-address, and --mount-url is the front-proxy's own address.
- path: /mounts/
  backend: https://syncset-mounts.syncset-system.svc:8443
  # The CA of the certificate in --mount-cert-dir.
  backend_server_ca: /etc/kcp-front-proxy/syncset/ca.crt
  # The certificate that --mount-front-proxy-ca and --mount-front-proxy-name accept.
  proxy_client_cert: /etc/kcp-front-proxy/requestheader-client/tls.crt
  proxy_client_key: /etc/kcp-front-proxy/requestheader-client/tls.key
