import edu.mit.csail.sdg.alloy4.A4Reporter;
import edu.mit.csail.sdg.alloy4compiler.ast.Module;
import edu.mit.csail.sdg.alloy4compiler.ast.Sig;
import edu.mit.csail.sdg.alloy4compiler.parser.CompUtil;
import edu.mit.csail.sdg.alloy4compiler.translator.*;
import java.util.*;

/** Prints each instance of an Alloy command as a CFG on one line. Arguments: FILE COMMAND SECONDS. */
public class Instances {
    public static void main(String[] arguments) throws Exception {
        long deadline = System.nanoTime() + Long.parseLong(arguments[2]) * 1_000_000_000L;
        Module world = CompUtil.parseEverything_fromFile(A4Reporter.NOP, null, arguments[0]);
        A4Options options = new A4Options();
        options.solver = A4Options.SatSolver.MiniSatJNI;
        var command = world.getAllCommands().get(Integer.parseInt(arguments[1]));
        A4Solution instance = TranslateAlloyToKodkod.execute_command(A4Reporter.NOP, world.getAllReachableSigs(), command, options);
        for (; instance.satisfiable() && System.nanoTime() < deadline; instance = instance.next()) {
            System.out.println(notation(instance));
        }
    }

    static String notation(A4Solution instance) {
        // From "relation atom…" to the atom that ends the tuple, and from "Signature atom" to the atom.
        Map<String, String> facts = new HashMap<>();
        List<String> blocks = new ArrayList<>();
        for (Sig sig : instance.getAllReachableSigs()) {
            if (sig.builtin) continue;
            String name = sig.label.substring(sig.label.lastIndexOf('/') + 1);
            for (A4Tuple member : instance.eval(sig)) {
                facts.put(name + " " + member.atom(0), member.atom(0));
                if (name.equals("Block")) blocks.add(member.atom(0));
            }
            for (Sig.Field field : sig.getFields()) {
                for (A4Tuple tuple : instance.eval(field)) {
                    String index = tuple.arity() == 3 ? " " + tuple.atom(1) : "";
                    facts.put(field.label + " " + tuple.atom(0) + index, tuple.atom(tuple.arity() - 1));
                }
            }
        }
        blocks.sort(Comparator.comparing(block -> !facts.containsKey("EntryBlock " + block)));
        StringJoiner line = new StringJoiner(" | ");
        for (String block : blocks) {
            int merge = blocks.indexOf(facts.get("merge " + block)), next = blocks.indexOf(facts.get("continue " + block));
            String header = next >= 0 ? "loop(" + merge + "," + next + ") " : merge >= 0 ? "sel(" + merge + ") " : "";
            String labels = "";
            int count = 0;
            for (; facts.containsKey("branch " + block + " " + count); count++) {
                labels += " " + blocks.indexOf(facts.get("branch " + block + " " + count));
            }
            boolean isSwitch = facts.containsKey("SwitchBlock " + block) || facts.containsKey("EndsInSwitch " + block);
            line.add(header + (isSwitch ? "switch" : List.of("ret", "br", "cond").get(count)) + labels);
        }
        return line.toString();
    }
}
