use hookledger::hook;

fn main() {
    hook::main(&hook::post_tool::PROGRAM);
}
