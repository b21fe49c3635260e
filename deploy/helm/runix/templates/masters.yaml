{{- $labels := include "runix.labels" (list . "master") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-master
  labels: {{ $labels }}
spec:
  clusterIP: None
  # Masters must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: {{ $labels }}
  ports: [{name: rpc, port: 7480}, {name: raft, port: 7481}, {name: http, port: 7482}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-master
  labels: {{ $labels }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ $labels }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-master
  labels: {{ $labels }}
spec:
  serviceName: {{ .Release.Name }}-master
  replicas: {{ .Values.masters.replicas }}
  # A group forms only once all its founders run.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations:
        {{- include "runix.annotations" (list . 7482) | nindent 8 }}
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ include "runix.serviceAccount" . }}
      priorityClassName: {{ quote .Values.masters.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.masters.nodeSelector }}
      tolerations: {{ toJson .Values.masters.tolerations }}
      securityContext: {runAsNonRoot: true, fsGroup: 7480, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{ $labels }}
      containers:
        - name: master
          image: {{ include "runix.image" . }}
          command: [sh, /etc/runix/start, master]
          {{- include "runix.daemonEnvironment" (list . "metadata.name") | nindent 10 }}
          ports: [{name: rpc, containerPort: 7480}, {name: raft, containerPort: 7481}, {name: http, containerPort: 7482}]
          {{- include "runix.probes" . | nindent 10 }}
          resources: {{ toJson .Values.masters.resources }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: settings, mountPath: /etc/runix, readOnly: true}
            - {name: state, mountPath: /var/lib/runix}
      volumes:
        - {{ include "runix.daemonSettings" . | indent 10 | trim }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.masters.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ quote .Values.masters.storage }}}}
