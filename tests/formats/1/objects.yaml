apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      berth.openshift/applied: 168f57047bcac7531a27
      berth.openshift/assigned-ports: http=8080,https=8443,stats=1937,sni=10446,no-sni=10445
      berth.openshift/bundle: router/default/side
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T08:34:40Z"
    generation: 1
    labels:
      berth.openshift/inventory: ae3300af2615
      berth.openshift/managed: "1"
      router: side
    name: side
    namespace: default
    resourceVersion: "1047"
    uid: ff22e3f8-e013-45df-bb58-e837987e84e6
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        router: side
    strategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        annotations:
          berth.openshift/secrets: 840ddee5b28339d0fe17
        labels:
          router: side
      spec:
        containers:
        - env:
          - name: DEFAULT_CERTIFICATE_DIR
            value: /etc/pki/tls/private
          - name: EXTENDED_VALIDATION
            value: "true"
          - name: ROUTER_CIPHERS
          - name: ROUTER_LISTEN_ADDR
            value: 0.0.0.0:1937
          - name: ROUTER_METRICS_TYPE
            value: haproxy
          - name: ROUTER_SERVICE_HTTPS_PORT
            value: "8443"
          - name: ROUTER_SERVICE_HTTP_PORT
            value: "8080"
          - name: ROUTER_SERVICE_NAME
            value: side
          - name: ROUTER_SERVICE_NAMESPACE
            value: default
          - name: ROUTER_SERVICE_NO_SNI_PORT
            value: "10445"
          - name: ROUTER_SERVICE_SNI_PORT
            value: "10446"
          - name: ROUTER_SUBDOMAIN
          - name: ROUTER_THREADS
            value: "0"
          - name: STATS_PASSWORD
            valueFrom:
              secretKeyRef:
                key: password
                name: side-stats
          - name: STATS_PORT
            value: "1937"
          - name: STATS_USERNAME
            value: admin
          image: quay.io/openshift/origin-haproxy-router:4.22
          imagePullPolicy: IfNotPresent
          livenessProbe:
            failureThreshold: 3
            httpGet:
              host: localhost
              path: /healthz
              port: 1937
              scheme: HTTP
            initialDelaySeconds: 10
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          name: router
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          - containerPort: 8443
            name: https
            protocol: TCP
          - containerPort: 1937
            name: stats
            protocol: TCP
          readinessProbe:
            failureThreshold: 15
            httpGet:
              host: localhost
              path: /healthz/ready
              port: 1937
              scheme: HTTP
            periodSeconds: 2
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /etc/pki/tls/private
            name: server-certificate
            readOnly: true
        dnsPolicy: ClusterFirstWithHostNet
        hostNetwork: true
        nodeSelector:
          kubernetes.io/os: linux
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: router
        serviceAccountName: router
        terminationGracePeriodSeconds: 30
        volumes:
        - name: server-certificate
          secret:
            defaultMode: 420
            secretName: side-certs
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-25T08:34:42Z"
      lastUpdateTime: "2026-12-25T08:34:42Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-25T08:34:40Z"
      lastUpdateTime: "2026-12-25T08:34:42Z"
      message: ReplicaSet "side-65685b587d" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      berth.openshift/applied: 34e790e1e07047693416
      berth.openshift/bundle: router/default/side
      prometheus.io/port: "1937"
    creationTimestamp: "2026-12-25T08:34:39Z"
    labels:
      berth.openshift/inventory: ae3300af2615
      berth.openshift/managed: "1"
      router: side
    name: side
    namespace: default
    resourceVersion: "953"
    uid: 1c7877ae-4799-43e2-8838-736438bf1636
  spec:
    clusterIP: 10.96.48.95
    clusterIPs:
    - 10.96.48.95
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      port: 8080
      protocol: TCP
      targetPort: 8080
    - name: https
      port: 8443
      protocol: TCP
      targetPort: 8443
    - name: stats
      port: 1937
      protocol: TCP
      targetPort: 1937
    selector:
      router: side
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
kind: List
metadata:
  resourceVersion: ""
