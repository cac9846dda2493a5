import Lean
import Replay.Main
import Theorems

/-! Fails if anything in this project rests on an axiom beyond Lean's own three, `sorry` included, or if a file is left
out of the build. Run from this folder. -/

open Lean

run_meta do
  let env ← getEnv
  let files ← System.FilePath.walkDir "." fun folder => pure (folder.fileName != some ".lake")
  let modules := files.filter (·.extension == some "lean") |>.map fun file =>
    (file.withExtension "").components.tail.foldl Name.str .anonymous
  for module in modules.erase `Audit do
    let some index := env.getModuleIdx? module | throwError "nothing imports {module}"
    for name in env.header.moduleData[index]!.constNames do
      for used in ← collectAxioms name do
        unless [``propext, ``Classical.choice, ``Quot.sound].contains used do
          throwError "{name}, in {module}, rests on the axiom {used}"
