# Atlantis's server-side configuration. Install tfk8s-doctor in the server's image.
repos:
  - id: /.*/
    workflow: tfk8s-doctor

workflows:
  tfk8s-doctor:
    plan:
      steps:
        - init
        # Explains what would stop the plan.
        - run: tfk8s-doctor check . --workspace "$WORKSPACE"
        - plan
        - show
        # With the plan's state and values, finds what would stop the apply.
        - run: tfk8s-doctor check . --workspace "$WORKSPACE" --plan "$SHOWFILE"
