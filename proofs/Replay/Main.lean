import Replay.Follow
import Std.Data.HashSet

/-! Replays the log on standard input. Prints the names of the steps taken, and a summary on standard error. -/

def main : IO UInt32 := do
  let input ← IO.getStdin
  let mut current : Option Run := none
  let mut seen : Std.HashSet String := {}
  let mut executions := 0
  let mut steps := 0
  repeat
    let text ← input.getLine
    let refuse (why : String) : IO UInt32 := do
      IO.eprintln s!"refused: execution {executions + 1}, at \"{text.trimAsciiEnd}\": {why}"
      return 1
    if text.isEmpty then
      IO.eprintln "the log stops short of its end"
      return 2
    match parseLine text, current with
    | none, _ => return ← refuse "the specification has no such operation"
    | some (.pool config policy keepAlive), none => current := some (.initial config policy keepAlive)
    | some .end, none => break
    | some _, none => return ← refuse "no execution has begun"
    | some line, some run =>
      match run.accept line, line with
      | .error why, _ => return ← refuse why
      | .ok run, .closed =>
        current := none
        seen := seen.insertMany run.steps
        executions := executions + 1
        steps := steps + run.steps.length
      | .ok run, _ => current := some run
  seen.forM IO.println
  IO.eprintln s!"accepted {executions} executions: {steps} steps, of {seen.size} kinds"
  return 0
