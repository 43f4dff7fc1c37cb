import edu.mit.csail.sdg.alloy4.A4Reporter;
import edu.mit.csail.sdg.alloy4compiler.ast.IntScope;
import edu.mit.csail.sdg.alloy4compiler.ast.Module;
import edu.mit.csail.sdg.alloy4compiler.parser.CompUtil;
import edu.mit.csail.sdg.alloy4compiler.translator.*;

/** Prints whether each of the first commands of some files has an instance. Arguments: FILE COUNT FILE COUNT… */
public class Verdicts {
    public static void main(String[] arguments) throws Exception {
        A4Options options = new A4Options();
        options.solver = A4Options.SatSolver.MiniSatJNI;
        for (int place = 0; place < arguments.length; place += 2) {
            String file = arguments[place];
            try {
                Module world = CompUtil.parseEverything_fromFile(A4Reporter.NOP, null, file);
                for (var command : world.getAllCommands().subList(0, Integer.parseInt(arguments[place + 1]))) {
                    // Alloy* gives a command that names no bit width too few integers to count its atoms.
                    boolean hasWidth = command.intScope != null && command.intScope.bitwidth != null && command.intScope.bitwidth > 0;
                    command = hasWidth ? command : command.change(IntScope.mkBitwidth(4));
                    var sigs = world.getAllReachableSigs();
                    boolean found = TranslateAlloyToKodkod.execute_command(A4Reporter.NOP, sigs, command, options).satisfiable();
                    System.out.println(file + "\t" + found);
                }
            } catch (Exception refusal) {
                System.out.println(file + "\trefused");
            }
        }
    }
}
