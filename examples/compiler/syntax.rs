//! Tiny's syntax tree and parser. Nothing here uses `llvm_context`.

use std::fmt;

/// How deep a syntax tree may be, since every walk over one recurses.
const MAX_DEPTH: usize = 100;

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 3] = [&["==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// A piece of the source, and where it starts.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub struct Program<'a> {
    pub records: Vec<Record<'a>>,
    pub tables: Vec<Table<'a>>,
    pub functions: Vec<Function<'a>>,
}

/// `name: type`
pub struct Binding<'a> {
    pub name: Token<'a>,
    pub ty: Token<'a>,
}

pub struct Record<'a> {
    pub name: Token<'a>,
    pub fields: Vec<Binding<'a>>,
}

pub struct Table<'a> {
    pub name: Token<'a>,
    pub functions: Vec<Token<'a>>,
}

pub struct Function<'a> {
    pub name: Token<'a>,
    pub parameters: Vec<Binding<'a>>,
    pub result: Token<'a>,
    pub body: Block<'a>,
}

pub struct Block<'a> {
    pub open: Token<'a>,
    /// Each with its first token.
    pub statements: Vec<(Token<'a>, Statement<'a>)>,
}

pub enum Statement<'a> {
    Let { name: Token<'a>, ty: Option<Token<'a>>, value: Expression<'a> },
    Assign { name: Token<'a>, value: Expression<'a> },
    If { condition: Expression<'a>, then: Block<'a>, otherwise: Option<Block<'a>> },
    While { condition: Expression<'a>, body: Block<'a> },
    Return(Expression<'a>),
    Print(Vec<Expression<'a>>),
}

/// `at` is the name, operator or literal.
pub struct Expression<'a> {
    pub at: Token<'a>,
    pub form: Form<'a>,
}

pub enum Form<'a> {
    Number(i64),
    Text(&'a str),
    Nil,
    Variable,
    Binary(Box<[Expression<'a>; 2]>),
    Field(Box<Expression<'a>>),
    New(Vec<Expression<'a>>),
    Call(Vec<Expression<'a>>),
    TableCall(Box<Expression<'a>>, Vec<Expression<'a>>),
}

pub type Fault = Box<dyn std::error::Error + Send + Sync>;

impl Token<'_> {
    pub fn fault(self, message: impl fmt::Display) -> Fault {
        format!("{}:{}: {message}", self.line, self.column).into()
    }
}

pub fn parse(source: &str) -> Result<Program<'_>, Fault> {
    let mut parser = Parser { tokens: tokens(source)?, next: 0, depth: 0 };
    let mut program = Program::default();
    while !parser.peek().text.is_empty() {
        if parser.eat("record") {
            let name = parser.name()?;
            program.records.push(Record { name, fields: parser.list("{", "}", Parser::binding)? });
        } else if parser.eat("table") {
            let name = parser.name()?;
            parser.expect("=")?;
            program.tables.push(Table { name, functions: parser.list("[", "]", Parser::name)? });
        } else {
            parser.expect("fn")?;
            let (name, parameters) = (parser.name()?, parser.list("(", ")", Parser::binding)?);
            parser.expect("->")?;
            let (result, body) = (parser.name()?, parser.block()?);
            program.functions.push(Function { name, parameters, result, body });
        }
    }
    Ok(program)
}

/// The last token is empty.
fn tokens(source: &str) -> Result<Vec<Token<'_>>, Fault> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
            // Debug info has 16 bits for a column, and 0 stands for an unknown one.
            let column = u16::try_from(text.len() - rest.len() + 1).unwrap_or(0).into();
            let token = Token { text: rest, line, column };
            let length = match first {
                '"' => 2 + rest[1..].find('"').ok_or_else(|| token.fault("unclosed string"))?,
                _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                _ if ["->", "==", "!="].iter().any(|pair| rest.starts_with(pair)) => 2,
                _ => first.len_utf8(),
            };
            tokens.push(Token { text: &rest[..length], ..token });
            rest = rest[length..].trim_start();
        }
    }
    tokens.push(Token { text: "", line: source.lines().count() as u32 + 1, column: 1 });
    Ok(tokens)
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Result<Block<'a>, Fault> {
        let (open, depth, mut statements) = (self.peek(), self.depth, Vec::new());
        self.descend()?;
        self.expect("{")?;
        while !self.eat("}") {
            statements.push((self.peek(), self.statement()?));
        }
        self.depth = depth;
        Ok(Block { open, statements })
    }

    fn statement(&mut self) -> Result<Statement<'a>, Fault> {
        let statement = if self.eat("if") {
            let (condition, then) = (self.expression()?, self.block()?);
            let otherwise = self.eat("else").then(|| self.block()).transpose()?;
            return Ok(Statement::If { condition, then, otherwise });
        } else if self.eat("while") {
            return Ok(Statement::While { condition: self.expression()?, body: self.block()? });
        } else if self.eat("let") {
            let (name, ty) = (self.name()?, self.eat(":").then(|| self.name()).transpose()?);
            self.expect("=")?;
            Statement::Let { name, ty, value: self.expression()? }
        } else if self.eat("return") {
            Statement::Return(self.expression()?)
        } else if self.peek().text == "print" {
            return Ok(Statement::Print(self.list("print", ";", Self::expression)?));
        } else {
            let name = self.name()?;
            self.expect("=")?;
            Statement::Assign { name, value: self.expression()? }
        };
        self.expect(";")?;
        Ok(statement)
    }

    fn expression(&mut self) -> Result<Expression<'a>, Fault> {
        self.operators(0)
    }

    fn operators(&mut self, level: usize) -> Result<Expression<'a>, Fault> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.fields() };
        let (depth, mut left) = (self.depth, self.operators(level + 1)?);
        while operators.contains(&self.peek().text) {
            self.descend()?;
            let (at, right) = (self.take(), self.operators(level + 1)?);
            left = Expression { at, form: Form::Binary(Box::new([left, right])) };
        }
        self.depth = depth;
        Ok(left)
    }

    /// The depth that this adds lasts to the end of the enclosing product.
    fn fields(&mut self) -> Result<Expression<'a>, Fault> {
        self.descend()?;
        let mut value = self.atom()?;
        while self.eat(".") {
            self.descend()?;
            value = Expression { at: self.name()?, form: Form::Field(Box::new(value)) };
        }
        Ok(value)
    }

    fn atom(&mut self) -> Result<Expression<'a>, Fault> {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("new") {
            return Ok(Expression { at: self.name()?, form: Form::New(self.arguments()?) });
        }
        let at = self.peek();
        let form = if at.text.starts_with('"') {
            Form::Text(self.take().text.trim_matches('"'))
        } else if at.text.starts_with(|c: char| c.is_ascii_digit()) {
            Form::Number(self.take().text.parse().map_err(|error| at.fault(error))?)
        } else if self.name()?.text == "nil" {
            Form::Nil
        } else if self.peek().text == "(" {
            Form::Call(self.arguments()?)
        } else if self.eat("[") {
            let index = self.expression()?;
            self.expect("]")?;
            Form::TableCall(Box::new(index), self.arguments()?)
        } else {
            Form::Variable
        };
        Ok(Expression { at, form })
    }

    fn arguments(&mut self) -> Result<Vec<Expression<'a>>, Fault> {
        self.list("(", ")", Self::expression)
    }

    fn binding(&mut self) -> Result<Binding<'a>, Fault> {
        let name = self.name()?;
        self.expect(":")?;
        Ok(Binding { name, ty: self.name()? })
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<Token<'a>, Fault> {
        match self.peek().text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            true => Ok(self.take()),
            false => Err(self.peek().fault("expected a name")),
        }
    }

    fn descend(&mut self) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.peek().fault("nested too deeply")) } else { Ok(()) }
    }

    fn expect(&mut self, text: &str) -> Result<(), Fault> {
        if self.eat(text) { Ok(()) } else { Err(self.peek().fault(format!("expected `{text}`"))) }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn take(&mut self) -> Token<'a> {
        self.next += 1;
        self.tokens[self.next - 1]
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }
}
