# First: kubectl create secret generic icekeel --from-literal=ICEKEEL_TOKEN="$(openssl rand -hex 16)"
apiVersion: apps/v1
kind: Deployment
metadata: {name: icekeel}
spec:
  replicas: 1
  selector: {matchLabels: {app: icekeel}}
  template:
    metadata: {labels: {app: icekeel}}
    spec:
      serviceAccountName: icekeel
      terminationGracePeriodSeconds: 120
      securityContext: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: icekeel
          image: icekeel
          args: [serve, "--listen=0.0.0.0:9480", --policy=/etc/icekeel/policy.yaml, --state=$(STATE), --log-format=json]
          envFrom: [{configMapRef: {name: icekeel-environment}}, {secretRef: {name: icekeel}}]
          ports: [{name: http, containerPort: 9480}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: policy, mountPath: /etc/icekeel}, {name: scratch, mountPath: /tmp}]
      volumes: [{name: policy, configMap: {name: icekeel}}, {name: scratch, emptyDir: {sizeLimit: 50Gi}}]
---
apiVersion: v1
kind: Service
metadata: {name: icekeel}
spec:
  selector: {app: icekeel}
  ports: [{name: http, port: 9480}]
