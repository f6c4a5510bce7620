name: Spanwarden
description: Tests an AI agent from its OpenTelemetry traces, and fails the job unless every scenario passes.
branding: { icon: shield, color: green }

inputs:
  scenarios:
    description: Scenario files or folders, one to a line. The default is the settings' own, or scenarios/.
  agent-url:
    description: The address of an HTTP agent that an earlier step has started.
  agent-command:
    description: A command that reads the input and prints the reply.
  rules:
    description: A rule file for every scenario.
  args:
    description: More arguments for "spanwarden test", one to a line, such as --repeat=3.
  junit:
    description: Where the JUnit report is written.
    default: spanwarden-junit.xml
  working-directory:
    description: The folder that the other paths start from.
    default: .
  signoz:
    description: With true, the traces go through a fresh SigNoz, which needs Linux and Docker.
    default: "false"
  foundry-version:
    description: The release of Foundry that deploys SigNoz.
    default: latest

runs:
  using: composite
  steps:
    - name: Build Spanwarden
      id: build
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --no-audit --no-fund

    - name: Start SigNoz
      id: start
      if: inputs.signoz == 'true'
      shell: bash
      env:
        FOUNDRY_VERSION: ${{ inputs.foundry-version }}
      run: |
        mkdir -p "$RUNNER_TEMP/spanwarden-signoz"
        cd "$RUNNER_TEMP/spanwarden-signoz"
        release="download/$FOUNDRY_VERSION"
        if [ "$FOUNDRY_VERSION" = latest ]; then release=latest/download; fi
        build=foundry_linux_amd64
        if [ "$RUNNER_ARCH" = ARM64 ]; then build=foundry_linux_arm64; fi
        curl --fail --silent --show-error --location --retry 3 --output foundry.tar.gz \
          "https://github.com/SigNoz/foundry/releases/$release/$build.tar.gz"
        tar -xzf foundry.tar.gz
        cp "$GITHUB_ACTION_PATH/casting.yaml" .
        SIGNOZ_JWT_SECRET=$(openssl rand -hex 32)
        export SIGNOZ_JWT_SECRET
        "$build/bin/foundryctl" forge --no-ledger
        # cast gives up after 300 s, which a slow pull would use up.
        docker compose --file pours/deployment/compose.yaml pull --quiet
        "$build/bin/foundryctl" cast --no-forge --no-ledger

    - name: Wait until SigNoz returns a span
      id: wait
      if: inputs.signoz == 'true'
      shell: bash
      env:
        SIGNOZ_URL: http://127.0.0.1:8080
        COLLECTOR_URL: http://127.0.0.1:4318
      run: |
        cd "$RUNNER_TEMP/spanwarden-signoz"
        # The job's own SigNoz credentials and exporter settings are not meant for this instance.
        cat > environment.sh <<'END'
        unset "${!SIGNOZ_@}" "${!OTEL_EXPORTER_OTLP_@}"
        END
        echo "export SIGNOZ_URL='$SIGNOZ_URL' OTEL_EXPORTER_OTLP_ENDPOINT='$COLLECTOR_URL'" >> environment.sh
        . ./environment.sh
        node "$GITHUB_ACTION_PATH/dist/src/cli/main.js" signoz setup --wait 300 --save credentials.env
        . ./credentials.env
        node "$GITHUB_ACTION_PATH/dist/src/cli/main.js" doctor --no-agent --wait 300

    - name: Run the scenarios
      id: test
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SPANWARDEN_INPUT_SCENARIOS: ${{ inputs.scenarios }}
        SPANWARDEN_INPUT_AGENT_URL: ${{ inputs.agent-url }}
        SPANWARDEN_INPUT_AGENT_COMMAND: ${{ inputs.agent-command }}
        SPANWARDEN_INPUT_RULES: ${{ inputs.rules }}
        SPANWARDEN_INPUT_ARGS: ${{ inputs.args }}
        SPANWARDEN_INPUT_JUNIT: ${{ inputs.junit }}
        SPANWARDEN_INPUT_SIGNOZ: ${{ inputs.signoz }}
      run: |
        args=(--reporter=terminal --reporter=github "--reporter=markdown=$GITHUB_STEP_SUMMARY")
        option() { if [ -n "$2" ]; then args+=("$1$2"); fi; }
        lines() { while read -r line; do option "" "${line%$'\r'}"; done <<< "$1"; }
        case "$SPANWARDEN_INPUT_SIGNOZ" in
          true)
            . "$RUNNER_TEMP/spanwarden-signoz/environment.sh"
            . "$RUNNER_TEMP/spanwarden-signoz/credentials.env"
            args+=(--source=signoz)
            ;;
          false) ;;
          *) echo '::error::The input "signoz" must be true or false.'; exit 2 ;;
        esac
        option --reporter=junit= "$SPANWARDEN_INPUT_JUNIT"
        option --agent-url= "$SPANWARDEN_INPUT_AGENT_URL"
        option --agent-command= "$SPANWARDEN_INPUT_AGENT_COMMAND"
        option --rules= "$SPANWARDEN_INPUT_RULES"
        lines "$SPANWARDEN_INPUT_ARGS"
        args+=(--)
        lines "$SPANWARDEN_INPUT_SCENARIOS"
        node "$GITHUB_ACTION_PATH/dist/src/cli/main.js" test "${args[@]}"

    - name: Stop SigNoz
      id: stop
      if: always() && inputs.signoz == 'true'
      shell: bash
      env:
        SIGNOZ_JWT_SECRET: unused
      run: |
        compose="$RUNNER_TEMP/spanwarden-signoz/pours/deployment/compose.yaml"
        if [ -f "$compose" ]; then docker compose --file "$compose" down --volumes; fi
        rm -rf "$RUNNER_TEMP/spanwarden-signoz"
