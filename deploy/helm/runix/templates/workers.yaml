{{- $labels := include "runix.labels" (list . "worker") }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-worker
  labels: {{ $labels }}
spec:
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations:
        {{- include "runix.annotations" (list . 7492) | nindent 8 }}
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum | quote }}
    spec:
      # A mount reads the cache's files directly only if it shares the worker's network and sees the same paths.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      serviceAccountName: {{ include "runix.serviceAccount" . }}
      {{- include "runix.nodePod" . | nindent 6 }}
      securityContext: {fsGroup: 7480}
      # It saves its memory tier to disk when it stops.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: own-directory
          image: {{ include "runix.image" . }}
          command: [chown, "7480:7480", /var/lib/runix]
          securityContext: {runAsUser: 0}
          volumeMounts: [{name: state, mountPath: /var/lib/runix}]
      containers:
        - name: worker
          image: {{ include "runix.image" . }}
          command: [sh, /etc/runix/start, worker]
          {{- include "runix.daemonEnvironment" (list . "spec.nodeName") | nindent 10 }}
          ports: [{name: data, containerPort: 7490}, {name: rpc, containerPort: 7491}, {name: http, containerPort: 7492}]
          {{- include "runix.probes" . | nindent 10 }}
          resources: {{ toJson .Values.workers.resources }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: settings, mountPath: /etc/runix, readOnly: true}
            - {name: state, mountPath: /var/lib/runix}
            - {name: memory, mountPath: /dev/shm}
      volumes:
        - {{ include "runix.daemonSettings" . | indent 10 | trim }}
        - {name: state, hostPath: {path: {{ quote .Values.workers.directory }}, type: DirectoryOrCreate}}
        - {name: memory, hostPath: {path: /dev/shm}}
