# Scenarios for the guard's own trace. The input names a scene.
- scenario: a clean run is traced
  input: clean
  assertions:
    trace:
      - { span: run.execute, max: 1 }
      - { span: policy.evaluation, attributes: { policy.score: 0 }, min: 4, max: 4 }
      - { span: executor.step, min: 4, max: 4 }
      - { span: checkpoint.created, min: 5, max: 5 }
      - { span: checkpoint.restored, max: 0 }
      - { span_event: plan.ready, on_span: run.execute }
      - { span_event: checkpoint.pre_irreversible, on_span: run.execute }
      - { span_event: run.completed, attributes: { recovery.count: 0, steps: 4 } }

- scenario: a rollback is traced
  input: seat-hold
  assertions:
    trace:
      - { span: policy.evaluation, attributes: { policy.violation: true }, max: 1 }
      - { span: checkpoint.restored, max: 1 }
      - { span: executor.undo, attributes: { spanwarden.tool: release_seat } }
      - { span_event: run.recovery_started, attributes: { policy.score: 70, severity: high, step: select } }
      - { span_event: run.resumed, attributes: { completedSteps: 1, recovery.action: automatic_rollback } }
      - { span_event: run.completed, attributes: { policy.lastScore: 0, recovery.count: 1 } }
