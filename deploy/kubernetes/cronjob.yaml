# Use this instead of the repairs of serve.yaml, not together with them.
apiVersion: batch/v1
kind: CronJob
metadata: {name: icekeel}
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 14400
      template:
        spec:
          serviceAccountName: icekeel
          restartPolicy: Never
          terminationGracePeriodSeconds: 120
          securityContext: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: icekeel
              image: icekeel
              args: [fix, --all, --yes, --policy=/etc/icekeel/policy.yaml, --budget=500GiB, --max-duration=3h,
                     --state=$(STATE), --log-format=json]
              envFrom: [{configMapRef: {name: icekeel-environment}}]
              resources:
                requests: {cpu: "2", memory: 2Gi}
                limits: {cpu: "2", memory: 2Gi}
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              volumeMounts: [{name: policy, mountPath: /etc/icekeel}, {name: scratch, mountPath: /tmp}]
          volumes: [{name: policy, configMap: {name: icekeel}}, {name: scratch, emptyDir: {sizeLimit: 50Gi}}]
